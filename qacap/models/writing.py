"""Captions for photo files: from a file of captions, from the cache, or else from the model."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TypeVar

from qacap.caption import Caption, Captioner
from qacap.models.caption_cache import CaptionCache
from qacap.models.external.api import REQUESTS_AT_ONCE, ApiCaptioner
from qacap.models.external.file import NOT_IN_FILE, FileCaptioner
from qacap.models.trained import Job, TrainedCaptioner, describe_with_each
from qacap.photos.noise import Change
from qacap.photos.opening import file_hash

_Task = TypeVar("_Task")
_Done = TypeVar("_Done")

log = logging.getLogger(__name__)


class CaptionWriter:
    """Captions batches of photo files under one noise. With `cached`, no caption is made twice."""

    def __init__(self, captioners: Sequence[Captioner], noise: Change | None, cached: bool) -> None:
        self._captioners, self._noise = captioners, noise
        self._caches = {
            each: CaptionCache(each, noise, shared=True)
            for each in captioners
            if cached and not isinstance(each, FileCaptioner)
        }

    def write(self, files: Sequence[Path], jobs: Sequence[Job]) -> list[list[Caption]]:
        """A row for each context of each file's photo, with a caption from each captioner."""
        hashes = {file: file_hash(file) for file in files if self._caches}
        rows = [
            (file, photo, context)
            for file, (photo, contexts) in zip(files, jobs, strict=True)
            for context in contexts
        ]
        written: dict[tuple[Captioner, int], Caption] = {}

        def keep(captioner: Captioner, at: int, caption: Caption) -> None:
            file, _, context = rows[at]
            written[captioner, at] = caption
            if captioner in self._caches:
                self._caches[captioner].add(file, hashes[file], context, caption)

        def describe(task: tuple[Captioner, int]) -> None:
            captioner, at = task
            keep(captioner, at, captioner.describe_in_context(*rows[at][1:]))

        for each in self._captioners:
            for at, (file, _, context) in enumerate(rows):
                if known := self._known(each, file, hashes.get(file, ""), context):
                    written[each, at] = known
        missing = {
            each: places
            for each in self._captioners
            if (places := [at for at in range(len(rows)) if (each, at) not in written])
        }
        # Trained models share work, so all that lack a row are asked for it together.
        if trained := [each for each in missing if isinstance(each, TrainedCaptioner)]:
            places = sorted({at for each in trained for at in missing[each]})
            by_photo = groupby(places, key=lambda at: id(rows[at][1]))
            asked = [
                (rows[own[0]][1], [rows[at][2] for at in own])
                for own in (list(group) for _, group in by_photo)
            ]
            for at, captions in zip(places, describe_with_each(trained, asked), strict=True):
                for each, caption in zip(trained, captions, strict=True):
                    if at in missing[each]:
                        keep(each, at, caption)
        for each in missing.keys() - trained:
            list(map_at_its_pace(each, describe, [(each, at) for at in missing[each]]))
        return [[written[each, at] for each in self._captioners] for at in range(len(rows))]

    def _known(self, captioner: Captioner, file: Path, hashed: str, context: str) -> Caption | None:
        if isinstance(captioner, FileCaptioner):
            if self._noise and not captioner.names_noise:
                _warn_of_unnamed_noise(captioner.name)
            return captioner.find(file, self._noise) or NOT_IN_FILE
        return self._caches[captioner].get(hashed, context) if captioner in self._caches else None


def map_at_its_pace(
    captioner: Captioner, work: Callable[[_Task], _Done], tasks: Iterable[_Task]
) -> Iterator[_Done]:
    """Do the work for each task, in any order: several at once for an endpoint, else in turn."""
    if not isinstance(captioner, ApiCaptioner):
        yield from map(work, tasks)
        return
    # Unlike an executor's, this pool's threads do not hold up Ctrl-C while a request waits.
    with ThreadPool(REQUESTS_AT_ONCE) as pool:
        yield from pool.imap_unordered(work, tasks)


@cache
def _warn_of_unnamed_noise(name: str) -> None:
    log.warning("%s names no noise, so its captions are taken to be of the noisy photos.", name)
