"""Alt text for each picture of a page that lacks it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from qacap.alt.addresses import open_picture
from qacap.alt.web_page import PagePicture, WebPage
from qacap.caption import Caption, Captioner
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


def suggest(page: WebPage, root: Path, load: Callable[[], Captioner]) -> Iterator[Suggestion]:
    """Yield a suggestion for each picture. The model is loaded at the first that can be read."""
    model = cache(load)

    @cache
    def describe(address: str, context: str) -> Caption:
        photo = open_picture(address, page.file, root, page.base)
        return model().describe_in_context(photo, context)

    for picture in page.pictures:
        if picture.why_skipped:
            yield Suggestion(picture, error=picture.why_skipped)
            continue
        try:
            caption = describe(picture.source, picture.context)
            yield Suggestion(picture, caption.stand_in or caption)
        except PhotoError as error:
            yield Suggestion(picture, error=str(error))
