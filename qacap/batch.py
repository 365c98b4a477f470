"""Captioning many files, a few at a time, in memory that does not grow with their number."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from qacap.caption import Caption
from qacap.errors import PhotoError
from qacap.models.naming import Model
from qacap.photos.noise import Noise, open_view
from qacap.safety.policy import DEFAULT_POLICY, Policy

if TYPE_CHECKING:
    from qacap.pipeline import CheckedCaptioner

# More is slower: every row waits for the longest caption, and the buffers outgrow the CPU's cache.
BATCH_SIZE = 4
# A batch is held in memory, so it ends early once it has this many pixels.
_BATCH_PIXELS = 12_000_000


def caption_files(
    files: Iterable[str],
    models: Sequence[Model],
    noise: Noise | None = None,
    policy: Policy = DEFAULT_POLICY,
    contexts: Callable[[str], Sequence[str]] = lambda file: [""],
    cached: bool = False,
) -> Iterator[tuple[str, list[Caption] | str]]:
    """Yield each file in order, with each model's caption or with why it cannot be read.

    With several `contexts` for a file, all the captions in the first come first. With
    `cached`, captions are taken from the shared cache and kept there, so they have no attention.
    """
    captioners: list[CheckedCaptioner] = []
    remaining, writer = iter(files), None
    while batch := _open_batch(remaining, noise):
        jobs = [(photo, contexts(file)) for file, photo in batch if not isinstance(photo, str)]
        rows: Iterator[list[Caption]] = iter([])
        # The models load at the first good photo, so that a bad one is refused at once.
        if jobs:
            from qacap import pipeline
            from qacap.models.writing import CaptionWriter

            captioners = captioners or [pipeline.CheckedCaptioner(m, policy) for m in models]
            writer = writer or CaptionWriter([each.unchecked for each in captioners], noise, cached)
            paths = [Path(file) for file, photo in batch if not isinstance(photo, str)]
            rows = iter(pipeline.describe_checked(captioners, jobs, writer.write(paths, jobs)))
        for file, photo in batch:
            own = islice(rows, len(contexts(file)))
            yield file, photo if isinstance(photo, str) else list(chain.from_iterable(own))
        del batch, jobs, photo  # or two batches would be held while the next is opened


def _open_batch(files: Iterator[str], noise: Noise | None) -> list[tuple[str, Image.Image | str]]:
    """The next few files, each with its photo or with why it cannot be read."""
    batch: list[tuple[str, Image.Image | str]] = []
    pixels = 0
    for file in islice(files, BATCH_SIZE):
        try:
            if Path(file).is_dir():
                raise PhotoError("The folder has no photos in it.")
            photo = open_view(file, noise)
        except PhotoError as error:
            batch.append((file, str(error)))
            continue
        batch.append((file, photo))
        pixels += photo.width * photo.height
        if pixels >= _BATCH_PIXELS:
            break
    return batch
