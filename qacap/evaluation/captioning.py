"""Several models' captions for a data set, from cached features."""

from collections.abc import Sequence
from pathlib import Path

import torch
from tqdm import trange

from qacap.caption import Caption
from qacap.evaluation.caption_log import CaptionLog
from qacap.files import short_hash
from qacap.models.features import FeatureCache
from qacap.models.runtime import Runtime
from qacap.models.trained import TrainedCaptioner, decoding_groups
from qacap.noise import VIEWS_VERSION, Change


class SetCaptioner:
    def __init__(self, models: Sequence[str], log_folder: Path | None = None) -> None:
        """Captions in `log_folder` are used again while weights, precision and file match."""
        self.captioners = {model: TrainedCaptioner(model) for model in models}
        self._groups = [
            (group, FeatureCache(group[0].network))
            for group in decoding_groups(list(self.captioners.values()))
        ]
        self._log_folder, self.runtime = log_folder, str(Runtime.best())

    def find_unreadable(self, photos: Sequence[Path], noises: Sequence[Change | None]) -> set[Path]:
        unreadable: set[Path] = set()
        for _, features in self._groups:
            unreadable.update(features.fill([p for p in photos if p not in unreadable], noises))
        return unreadable

    def caption(self, photos: Sequence[Path], noise: Change | None) -> dict[str, list[Caption]]:
        captions = {}
        for group, features in self._groups:
            logs = {captioner: CaptionLog(self._log_file(captioner, noise)) for captioner in group}
            size = group[0].network.decode_batch_size
            for start in trange(0, len(photos), size, desc="Captions", unit="batch", delay=1):
                _write_missing(logs, features, photos[start : start + size], noise)
            for captioner, log in logs.items():
                captions[captioner.name] = [log.captions[features.hash(p)] for p in photos]
        return captions

    def _log_file(self, captioner: TrainedCaptioner, noise: Change | None) -> Path | None:
        settings = captioner.network.settings
        key = short_hash(
            f"{captioner.fingerprint} {settings} {self.runtime} {noise} {VIEWS_VERSION}"
        )
        name = f"{Path(captioner.name).name}-{noise.kind if noise else 'clean'}-{key}.jsonl"
        return self._log_folder / name if self._log_folder else None


def _write_missing(
    logs: dict[TrainedCaptioner, CaptionLog],
    features: FeatureCache,
    batch: Sequence[Path],
    noise: Change | None,
) -> None:
    hashes = list(map(features.hash, batch))
    behind = [each for each, log in logs.items() if not log.captions.keys() >= set(hashes)]
    if not behind:
        return
    first, *peers = (captioner.network for captioner in behind)
    written = first.decode(torch.stack([features.get(photo, noise) for photo in batch]), peers)
    for captioner, captions in zip(behind, written, strict=True):
        for photo, file_hash, caption in zip(batch, hashes, captions, strict=True):
            logs[captioner].add(photo, file_hash, caption)
