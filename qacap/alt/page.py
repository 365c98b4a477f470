"""An HTML or Markdown page: its pictures that lack alt text, and a copy that has it."""

import html
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser, LexborNode

from qacap.alt import limits
from qacap.alt.addresses import attributes_of, real_address
from qacap.alt.other_pictures import why_skipped
from qacap.alt.spots import MARK_ATTRIBUTE, TEXT_MARK, mark_spots, without_marks
from qacap.alt.surroundings import Surroundings
from qacap.errors import QacapError, SettingError
from qacap.files import read_saved_text

_HTML, _MARKDOWN = (".html", ".htm", ".xhtml"), (".md", ".markdown")
_NOT_DRAWN = (
    "Markdown does not draw it. Check its brackets and its reference, and leave an empty line "
    "between it and any HTML."
)
_SHORTCODE = "It is a site generator's own tag. Add the alt text in the way that the tag takes it."
_IN_A_TEMPLATE = "It is in a <template>, which a script fills in."


@dataclass(frozen=True)
class PagePicture:
    """A picture that lacks alt text. `why_skipped` says why qacap will not try to describe it."""

    spot: int
    line: int
    source: str
    context: str = ""
    why_skipped: str | None = None


class WebPage:
    """A local page. Its copy is the file's own text, with nothing but alt text inserted."""

    def __init__(self, file: Path) -> None:
        suffix = file.suffix.lower()
        if suffix not in _HTML + _MARKDOWN:
            raise SettingError(f"{file} must end in one of {', '.join(_HTML + _MARKDOWN)}.")
        self.file, is_markdown = file, suffix in _MARKDOWN
        self._saved = read_saved_text(file, limits.MAX_BYTES)
        limits.check_text(file, self._saved.text, is_markdown)
        marked, self._spots = mark_spots(self._saved.text, is_markdown)
        if is_markdown:
            marked = _render_markdown(marked)
        tree = limits.parse_within_limits(file, marked)
        base = tree.css_first("base[href]")
        self.base = base.attributes["href"] or "" if base else ""
        found = {each.spot: each for each in self._find(tree, marked)}
        if len(found) > limits.MAX_PICTURES:
            raise QacapError(
                f"{file} has over {limits.MAX_PICTURES:,} pictures that lack alt text."
            )
        self.pictures = [found[spot] for spot in sorted(found)]

    def with_alt_text(self, texts: Mapping[PagePicture, str]) -> bytes:
        """Return the file's content with these texts inserted, in the file's own encoding."""
        parts, done = [], 0
        for picture in sorted(texts, key=lambda each: each.spot):
            spot = self._spots[picture.spot]
            escape = _in_markdown if spot.kind == "brackets" else _as_attribute
            parts += [
                self._saved.text[done : spot.alt_at],
                escape(" ".join(texts[picture].split())),
            ]
            done = spot.alt_at
        copy = "".join([*parts, self._saved.text[done:]])
        return self._saved.byte_order_mark + copy.encode(self._saved.encoding, "xmlcharrefreplace")

    def _find(self, tree: LexborHTMLParser, parsed: str) -> Iterator[PagePicture]:
        surroundings = Surroundings(tree)
        for node in surroundings.elements:
            if node.tag == "template":
                yield from self._in_template(node)
            elif (number := _spot_if_unnamed(node)) is None or number >= len(self._spots):
                continue
            elif node.tag == "img":
                spot = self._spots[number]
                source = spot.source if spot.has_loose_address else real_address(node)
                context = surroundings.context(node)
                yield PagePicture(number, spot.line, without_marks(source), context)
            elif skipped := why_skipped(node):
                yield self._skipped(number, *skipped)

        # A mark that is left in the running text, or that the parser lost, became no picture.
        in_text = set(map(int, TEXT_MARK.findall(surroundings.running_text)))
        kept = set(map(int, TEXT_MARK.findall(parsed)))
        for number, spot in enumerate(self._spots):
            if spot.kind == "shortcode" and number in in_text:
                yield self._skipped(number, spot.source, _SHORTCODE)
            elif spot.kind == "brackets" and (number in in_text or number not in kept):
                yield self._skipped(number, spot.source or "![]", _NOT_DRAWN)

    def _in_template(self, template: LexborNode) -> Iterator[PagePicture]:
        """The parser keeps a template's content out of the tree."""
        content = re.sub("</?template", "<span", template.html or "")
        for image in LexborHTMLParser(content).css("img"):
            if (number := _spot_if_unnamed(image)) is not None and number < len(self._spots):
                yield self._skipped(number, real_address(image) or "<img>", _IN_A_TEMPLATE)

    def _skipped(self, number: int, source: str, why: str) -> PagePicture:
        return PagePicture(number, self._spots[number].line, without_marks(source), why_skipped=why)


class _AnyAddress(MarkdownIt):
    """Nothing is ever shown from this parser, so it need not refuse file: and data: addresses."""

    def validateLink(self, url: str) -> bool:
        return True


def _render_markdown(text: str) -> str:
    return str(_AnyAddress("commonmark", {"maxNesting": 30}).enable("table").render(text))


def _spot_if_unnamed(node: LexborNode) -> int | None:
    """None if the element has a name already, is marked as decoration, or is no spot."""
    given = attributes_of(node)
    if in_brackets := TEXT_MARK.fullmatch(given.get("alt", "")):
        return int(in_brackets[1])
    is_named = "alt" in given or given.get("aria-label") or given.get("aria-labelledby")
    is_decoration = given.get("role", "").lower() in ("none", "presentation")
    number = given.get(MARK_ATTRIBUTE, "")
    return None if is_named or is_decoration or not number.isdecimal() else int(number)


def _as_attribute(text: str) -> str:
    # Braces would be run by a site's templates, and a bar would split a Markdown table's cell.
    safe = re.sub(r"[{}|`]|[^ -~]", lambda found: f"&#{ord(found[0])};", html.escape(text))
    return f' alt="{safe}"'


def _in_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&|~${}]", r"\\\g<0>", text)
