"""Captioning many files, a few at a time, in memory that does not grow with their number."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from qacap.caption import Caption
from qacap.errors import PhotoError
from qacap.photos.noise import Noise
from qacap.photos.opening import open_photo
from qacap.safety.policy import DEFAULT_POLICY, Policy

if TYPE_CHECKING:
    from qacap.pipeline import CheckedCaptioner

# More is slower: every row waits for the longest caption, and the buffers outgrow the CPU's cache.
BATCH_SIZE = 4


def caption_files(
    files: Iterable[str],
    models: Sequence[str],
    noise: Noise | None = None,
    policy: Policy = DEFAULT_POLICY,
    contexts: Callable[[str], Sequence[str]] = lambda file: [""],
) -> Iterator[tuple[str, list[Caption] | str]]:
    """Yield each file in order, with each model's caption or with why it cannot be read.

    With several `contexts` for a file, all the captions in the first come first.
    """
    captioners: list[CheckedCaptioner] = []
    remaining = iter(files)
    while batch := list(islice(remaining, BATCH_SIZE)):
        errors: dict[int, str] = {}
        views = ((view, contexts(file)) for file, view in _open_views(batch, noise, errors))
        captions: Iterator[list[Caption]] = iter([])
        # The models load at the first good photo, so that a bad one is refused at once.
        if first := next(views, None):
            from qacap import pipeline

            captioners = captioners or [pipeline.CheckedCaptioner(m, policy) for m in models]
            captions = iter(pipeline.describe_checked(captioners, chain([first], views)))
        for at, file in enumerate(batch):
            own = islice(captions, len(contexts(file)))
            yield file, errors[at] if at in errors else list(chain.from_iterable(own))


def _open_views(
    files: Sequence[str], noise: Noise | None, errors: dict[int, str]
) -> Iterator[tuple[str, Image.Image]]:
    for at, file in enumerate(files):
        try:
            if Path(file).is_dir():
                raise PhotoError("The folder has no photos in it.")
            photo = open_photo(file)
        except PhotoError as error:
            errors[at] = str(error)
        else:
            yield file, noise.apply(photo) if noise else photo
