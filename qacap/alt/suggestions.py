"""Alt text for each picture of a page that lacks it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from qacap.alt.addresses import find_picture
from qacap.alt.web_page import PagePicture, WebPage
from qacap.caption import Caption
from qacap.engine import Engine, Request
from qacap.errors import PhotoError
from qacap.safety.alt_text import alt_text_to_use, why_no_alt_text


@dataclass(frozen=True)
class Suggestion:
    """A picture's caption, or the `error` for which the picture was skipped."""

    picture: PagePicture
    caption: Caption | None = None
    error: str | None = None

    @property
    def alt(self) -> str | None:
        return alt_text_to_use(self.caption, self.picture.context) if self.caption else None

    @property
    def why_withheld(self) -> str | None:
        return why_no_alt_text(self.caption, self.picture.context) if self.caption else self.error


def suggest(page: WebPage, root: Path, start: Callable[[], Engine]) -> Iterator[Suggestion]:
    """Yield a suggestion for each picture. The engine is started at the first that can be read."""
    engine = cache(start)

    @cache
    def describe(address: str, context: str) -> Caption:
        photo = find_picture(address, page.file, root, page.base)
        return engine().rows([Request(photo, context=context)])[0].caption

    for picture in page.pictures:
        if picture.why_skipped:
            yield Suggestion(picture, error=picture.why_skipped)
            continue
        try:
            caption = describe(picture.source, picture.context)
            yield Suggestion(picture, caption.stand_in or caption)
        except PhotoError as error:
            yield Suggestion(picture, error=str(error))
