"""Several models' captions for a data set, from cached features."""

import re
from collections.abc import Sequence
from pathlib import Path

import torch
from tqdm import tqdm, trange

from qacap.caption import Caption, Captioner
from qacap.evaluation.caption_log import CaptionLog
from qacap.files import short_hash
from qacap.models.encoders.siglip_regions import Regions
from qacap.models.features import FeatureCache
from qacap.models.loading import load_captioner
from qacap.models.runtime.precision import Runtime
from qacap.models.trained import TrainedCaptioner, decoding_groups
from qacap.photos.noise import VIEWS_VERSION, Change, open_view
from qacap.photos.opening import file_hash

# A photo, and the text of its page.
_Job = tuple[Path, str]


class SetCaptioner:
    def __init__(self, models: Sequence[str], log_folder: Path | None = None) -> None:
        """Captions in `log_folder` are used again while weights, precision and file match."""
        self.captioners = {model: load_captioner(model) for model in models}
        trained = [each for each in self.captioners.values() if isinstance(each, TrainedCaptioner)]
        self._own = [each for each in self.captioners.values() if each not in trained]
        self._groups = [(each, FeatureCache(each[0].network)) for each in decoding_groups(trained)]
        self._log_folder, self.runtime = log_folder, str(Runtime.best())

    def find_unreadable(self, photos: Sequence[Path], noises: Sequence[Change | None]) -> set[Path]:
        # With no features of its own to fill, it fills those that the checks will need.
        caches = [each for _, each in self._groups] or [FeatureCache(Regions(Runtime.best()))]
        unreadable: set[Path] = set()
        for features in caches:
            unreadable.update(features.fill([p for p in photos if p not in unreadable], noises))
        return unreadable

    def caption(
        self, photos: Sequence[Path], noise: Change | None, contexts: Sequence[str] = ()
    ) -> dict[str, list[Caption]]:
        jobs = list(zip(photos, contexts or [""] * len(photos), strict=True))
        hashes = {photo: file_hash(photo) for photo in photos}
        logs = {
            each: CaptionLog(self._log_file(each, noise), hashes, each.reads_context)
            for each in self.captioners.values()
        }
        for group, features in self._groups:
            size, own_logs = group[0].network.decode_batch_size, {c: logs[c] for c in group}
            for start in trange(0, len(jobs), size, desc="Captions", unit="batch", delay=1):
                _write_missing(own_logs, features, jobs[start : start + size], noise)
        for own in self._own:
            for photo, context in tqdm(jobs, "Captions", unit="photo", delay=1):
                if not logs[own].get(photo, context):
                    caption = own.describe_in_context(open_view(photo, noise), context)
                    logs[own].add(photo, context, caption)
        return {each.name: [log[job] for job in jobs] for each, log in logs.items()}

    def _log_file(self, captioner: Captioner, noise: Change | None) -> Path | None:
        settings = captioner.network.settings if isinstance(captioner, TrainedCaptioner) else ""
        key = short_hash(
            f"{captioner.fingerprint} {settings} {self.runtime} {noise} {VIEWS_VERSION}"
        )
        model = re.sub(r"[^\w.-]", "-", Path(captioner.name).name)
        name = f"{model}-{noise.kind if noise else 'clean'}-{key}.jsonl"
        return self._log_folder / name if self._log_folder else None


def _write_missing(
    logs: dict[TrainedCaptioner, CaptionLog],
    features: FeatureCache,
    batch: Sequence[_Job],
    noise: Change | None,
) -> None:
    missing = [job for job in batch if not all(log.get(*job) for log in logs.values())]
    behind = [each for each, log in logs.items() if not all(log.get(*job) for job in missing)]
    if not behind:
        return
    first, *peers = (captioner.network for captioner in behind)
    seen = torch.stack([features.get(photo, noise) for photo, _ in missing])
    written = first.decode(seen, peers, [context for _, context in missing])
    for captioner, captions in zip(behind, written, strict=True):
        for job, caption in zip(missing, captions, strict=True):
            logs[captioner].add(*job, caption)
