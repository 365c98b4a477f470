"""Several models' captions for a data set. Only what no cache holds is computed."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import torch
from tqdm import tqdm, trange

from qacap.caption import Caption, Captioner
from qacap.errors import PhotoError
from qacap.models.caption_cache import CaptionCache
from qacap.models.external.file import NOT_IN_FILE, FileCaptioner
from qacap.models.features import FeatureCache
from qacap.models.loading import Model, load_captioner
from qacap.models.runtime.precision import Runtime
from qacap.models.trained import TrainedCaptioner, decoding_groups
from qacap.models.writing import map_at_its_pace
from qacap.photos.noise import Change, open_view
from qacap.photos.opening import file_hash, open_photo

log = logging.getLogger(__name__)

# A photo, and the text of its page.
_Job = tuple[Path, str]


class SetCaptioner:
    """Captions many photos with several models, in batches and from features kept on disk.

    A caption is used again while its weights, precision, noise and photo match. Captions are kept
    in the shared cache unless `shared_cache` is off, and also in `log_folder` if one is given.
    """

    def __init__(
        self, models: Sequence[Model], log_folder: Path | None = None, shared_cache: bool = True
    ) -> None:
        self.captioners = {str(model): load_captioner(model) for model in models}
        self.runtime = str(Runtime.best())
        self._writers = [c for c in self.captioners.values() if not isinstance(c, FileCaptioner)]
        trained = [each for each in self._writers if isinstance(each, TrainedCaptioner)]
        self._own = [each for each in self._writers if each not in trained]
        self._groups = [(each, FeatureCache(each[0].network)) for each in decoding_groups(trained)]
        self._log_folder, self._shared_cache = log_folder, shared_cache
        self._caches: dict[tuple[Captioner, Change | None], CaptionCache] = {}
        self._hashes: dict[Path, str] = {}

    def find_unreadable(self, photos: Sequence[Path], noises: Sequence[Change | None]) -> set[Path]:
        """Compute the features that missing captions need. Name and return unreadable photos."""
        unreadable = {photo for photo in photos if not _can(self._hash, photo)}
        for group, features in self._groups:
            by_need: dict[tuple[Change | None, ...], list[Path]] = defaultdict(list)
            for photo in (photo for photo in photos if photo not in unreadable):
                by_need[tuple(n for n in noises if not self._all_know(group, n, photo))].append(
                    photo
                )
            for needed, paths in by_need.items():
                unreadable.update(features.fill(paths, needed) if needed else ())
        if not self._groups:
            # A photo that some model has captioned is known to open.
            unknown = [
                photo
                for photo in photos
                if photo not in unreadable
                and not any(self._all_know([c], n, photo) for c in self._own for n in noises)
            ]
            opening = tqdm(unknown, "Opening", unit="photo", delay=1)
            unreadable.update(photo for photo in opening if not _can(open_photo, photo))
        return unreadable

    def caption(
        self,
        photos: Sequence[Path],
        noise: Change | None,
        contexts: Sequence[str] = (),
        image_ids: Mapping[Path, int | str | None] | None = None,
    ) -> dict[str, list[Caption]]:
        """Each model's captions, in the photos' order. A file of captions may go by `image_ids`."""
        jobs = list(zip(photos, contexts or [""] * len(photos), strict=True))
        for each in self._writers:
            if known := sum(self._get(each, noise, job) is not None for job in jobs):
                log.info("%s: %d of %d captions come from the cache.", each.name, known, len(jobs))
        for group, features in self._groups:
            missing = [job for job in jobs if not all(self._get(c, noise, job) for c in group)]
            size = group[0].network.decode_batch_size
            for start in trange(0, len(missing), size, desc="Captions", unit="batch", delay=1):
                self._decode(group, features, noise, missing[start : start + size])
        for own in self._own:
            # Copies of one photo share a caption.
            by_content = {(self._hash(photo), context): (photo, context) for photo, context in jobs}
            missing = [job for job in by_content.values() if not self._get(own, noise, job)]
            done = map_at_its_pace(own, partial(self._describe, own, noise), missing)
            list(tqdm(done, "Captions", len(missing), unit="photo", delay=1))

        def caption_of(captioner: Captioner, job: _Job) -> Caption:
            if isinstance(captioner, FileCaptioner):
                return captioner.find(job[0], noise, (image_ids or {}).get(job[0])) or NOT_IN_FILE
            caption = self._get(captioner, noise, job)
            assert caption
            return caption

        return {name: [caption_of(c, job) for job in jobs] for name, c in self.captioners.items()}

    def _decode(
        self,
        group: Sequence[TrainedCaptioner],
        features: FeatureCache,
        noise: Change | None,
        batch: Sequence[_Job],
    ) -> None:
        behind = [each for each in group if not all(self._get(each, noise, job) for job in batch)]
        if not behind:
            return
        first, *peers = (captioner.network for captioner in behind)
        encoded = torch.stack([features.get(photo, noise) for photo, _ in batch])
        written = first.decode(encoded, peers, [context for _, context in batch])
        for captioner, captions in zip(behind, written, strict=True):
            for job, caption in zip(batch, captions, strict=True):
                if not self._get(captioner, noise, job):
                    self._add(captioner, noise, job, caption)

    def _describe(self, captioner: Captioner, noise: Change | None, job: _Job) -> None:
        caption = captioner.describe_in_context(open_view(job[0], noise), job[1])
        self._add(captioner, noise, job, caption)

    def _all_know(self, group: Sequence[Captioner], noise: Change | None, photo: Path) -> bool:
        return all(self._cache(each, noise).knows(self._hash(photo)) for each in group)

    def _get(self, captioner: Captioner, noise: Change | None, job: _Job) -> Caption | None:
        return self._cache(captioner, noise).get(self._hash(job[0]), job[1])

    def _add(self, captioner: Captioner, noise: Change | None, job: _Job, caption: Caption) -> None:
        self._cache(captioner, noise).add(job[0], self._hash(job[0]), job[1], caption)

    def _cache(self, captioner: Captioner, noise: Change | None) -> CaptionCache:
        if (captioner, noise) not in self._caches:
            cache = CaptionCache(captioner, noise, self._shared_cache, self._log_folder)
            self._caches[captioner, noise] = cache
        return self._caches[captioner, noise]

    def _hash(self, photo: Path) -> str:
        if photo not in self._hashes:
            self._hashes[photo] = file_hash(photo)
        return self._hashes[photo]


def _can(read: Callable[[Path], object], photo: Path) -> bool:
    try:
        read(photo)
    except PhotoError as error:
        log.warning("%s: %s", photo, error)
        return False
    return True
