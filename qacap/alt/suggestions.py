"""Alt text for each picture of a page that lacks it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from qacap.alt.addresses import open_picture
from qacap.alt.copying import copies
from qacap.alt.page import PagePicture, WebPage
from qacap.caption import Caption, Captioner
from qacap.errors import PhotoError
from qacap.safety.flaws import likely
from qacap.safety.verdict import as_alt_text

_DESCRIBED_ALONE = "With the page's text, the model only repeated it, so it was given none."


@dataclass(frozen=True)
class Suggestion:
    """A picture's caption, or the `error` for which the picture was skipped."""

    picture: PagePicture
    caption: Caption | None = None
    error: str | None = None

    @property
    def alt(self) -> str | None:
        if self.caption is None or _only_repeats(self.caption, self.picture):
            return None
        return as_alt_text(self.caption)

    @property
    def why_withheld(self) -> str | None:
        if self.caption is None or self.alt:
            return self.error
        if "unrecognisable" in likely(self.caption.flaws):
            return "Nothing can be made out in it."
        if _only_repeats(self.caption, self.picture):
            return 'The text beside it already says what the model sees. Add more, or use alt="".'
        return "The model is too unsure."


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
            if copies(caption.text, picture.context) and model().reads_context:
                caption = replace(describe(picture.source, ""), notice=_DESCRIBED_ALONE)
            yield Suggestion(picture, caption)
        except PhotoError as error:
            yield Suggestion(picture, error=str(error))


def _only_repeats(caption: Caption, picture: PagePicture) -> bool:
    """A short description from the picture alone can share most of its words by chance."""
    return copies(caption.text, picture.context, least_share=1)
