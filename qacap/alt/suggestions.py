"""Alt text for each picture of a page that lacks it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from qacap.alt.page import Page, Picture
from qacap.alt.sources import open_picture
from qacap.caption import Caption, Captioner
from qacap.errors import PhotoError
from qacap.safety.flaws import likely
from qacap.safety.verdict import as_alt_text


@dataclass(frozen=True)
class Suggestion:
    """Either a caption, or why the picture could not be read."""

    picture: Picture
    caption: Caption | None = None
    error: str | None = None

    @property
    def alt(self) -> str | None:
        return as_alt_text(self.caption) if self.caption else None

    @property
    def why_withheld(self) -> str | None:
        if self.caption is None or self.alt:
            return self.error
        if "unrecognisable" in likely(self.caption.flaws):
            return "Nothing can be made out in it."
        return "The model is too unsure."


def suggest(
    page: Page, file: Path, root: Path, load: Callable[[], Captioner]
) -> Iterator[Suggestion]:
    """The model is loaded at the first picture that can be read."""
    model = cache(load)

    @cache
    def describe(address: str, context: str) -> Caption:
        photo = open_picture(address, file, root, page.base)
        return model().describe_in_context(photo, context)

    for picture in page.pictures:
        try:
            yield Suggestion(picture, describe(picture.source, picture.context))
        except PhotoError as error:
            yield Suggestion(picture, error=str(error))
