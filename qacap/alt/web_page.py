"""An HTML or Markdown page: its pictures that lack alt text, and a copy that has it."""

import html
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from selectolax.lexbor import LexborHTMLParser, LexborNode

from qacap.alt.addresses import PICTURE_FILE, attributes_of, real_address
from qacap.alt.spots import (
    MARK_ATTRIBUTE,
    TEXT_MARK,
    alt_span,
    is_filler,
    mark_spots,
    without_marks,
)
from qacap.alt.surroundings import Surroundings
from qacap.errors import QacapError, SettingError
from qacap.files import read_saved_text

_HTML, _MARKDOWN = (".html", ".htm", ".xhtml"), (".md", ".markdown")
_NOT_DRAWN = (
    "Markdown does not draw it. Check its brackets and its reference, and leave an empty line "
    "between it and any HTML."
)
# MkDocs' notes, folding notes and tabs, and Python-Markdown's footnotes and definitions.
_OPENS_A_BODY = re.compile(
    r'(?:!!!|\?\?\?\+?) ?(?=[\w"])[\w -]*|===[!+]{0,2} +(?=")|\[\^[^\]]+\]:|:(?= {1,3}\S|\t)'
)
_SHORTCODE = "It is a site generator's own tag. Add the alt text in the way that the tag takes it."
_IN_A_TEMPLATE = "It is in a <template>, which a script fills in."
_BACKGROUND = re.compile(r"""background[\w-]*\s*:[^;]*?url\(\s*["']?([^"')]*)""", re.IGNORECASE)
_NEEDS_A_LABEL = 'Give it role="img" and an aria-label'
_UNLESS_DECORATION = f'{_NEEDS_A_LABEL}, or role="presentation" if it is decoration.'

MAX_BYTES = 50_000_000
MAX_TAGS = 100_000
MAX_DEPTH = 512  # as in browsers
MAX_PICTURES = 1000
MAX_MARKDOWN_CHARACTERS = 2_000_000
MAX_MARKDOWN_CELLS = 50_000
MAX_MARKDOWN_LINKS = 20_000
MAX_MARKDOWN_MARKUP = 200_000
# So few tags are parsed quickly however deep they are nested.
_TAGS_IN_A_PIECE = 8000


@dataclass(frozen=True)
class PagePicture:
    """A picture that lacks alt text. `why_skipped` says why qacap will not try to describe it."""

    spot: int
    line: int
    source: str
    context: str = ""
    why_skipped: str | None = None


class WebPage:
    """A local page. Its copy is the file's own text, with nothing but alt text changed."""

    def __init__(self, file: Path) -> None:
        suffix = file.suffix.lower()
        if suffix not in _HTML + _MARKDOWN:
            raise SettingError(f"{file} must end in one of {', '.join(_HTML + _MARKDOWN)}.")
        self.file, is_markdown = file, suffix in _MARKDOWN
        self._saved = read_saved_text(file, MAX_BYTES, is_html=not is_markdown)
        _check_size(file, self._saved.text, is_markdown)
        marked, self._spots = mark_spots(self._saved.text, is_markdown)
        if is_markdown:
            marked = _render_markdown(marked)
        tree = _parse_within_limits(file, marked)
        base = tree.css_first("base[href]")
        self.base = base.attributes["href"] or "" if base else ""
        found = {each.spot: each for each in self._find(tree, marked)}
        if len(found) > MAX_PICTURES:
            raise QacapError(f"{file} has over {MAX_PICTURES:,} pictures that lack alt text.")
        self.pictures = [found[spot] for spot in sorted(found)]

    def with_alt_text(self, texts: Mapping[PagePicture, str]) -> bytes:
        """Return the file's content with these texts inserted, in the file's own encoding."""
        parts, done = [], 0
        for picture in sorted(texts, key=lambda each: each.spot):
            spot = self._spots[picture.spot]
            escape = _in_markdown if spot.kind == "brackets" else _as_attribute
            start, end = alt_span(self._saved.text, spot)
            parts += [self._saved.text[done:start], escape(" ".join(texts[picture].split()))]
            done = end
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
            elif skipped := _why_skipped(node):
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
    parser = _AnyAddress("commonmark", {"maxNesting": 30}).enable("table")
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("fence", "indented_body", _indented_body, {"alt": interrupts})
    return str(parser.render(text))


def _indented_body(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse what is indented under a note or a tab as Markdown, where CommonMark sees code."""
    line = state.src[state.bMarks[start] + state.tShift[start] : state.eMarks[start]]
    opener = not state.is_code_block(start) and _OPENS_A_BODY.match(line)
    if opener and not silent:
        state.push("body_open", "div", 1)
        title = state.push("inline", "", 0)
        title.content, title.children = line[opener.end() :].strip(' "'), []
        outer, state.blkIndent, state.line = state.blkIndent, state.sCount[start] + 4, start + 1
        state.md.block.tokenize(state, start + 1, end)
        state.blkIndent = outer
        state.push("body_close", "div", -1)
    return bool(opener)


def _spot_if_unnamed(node: LexborNode) -> int | None:
    """None if the element has a name already, is marked as decoration, or is no spot."""
    given = attributes_of(node)
    if in_brackets := TEXT_MARK.fullmatch(given.get("alt", "")):
        return int(in_brackets[1])
    has_alt = "alt" in given and not is_filler(given["alt"])
    is_named = has_alt or given.get("aria-label") or given.get("aria-labelledby")
    is_decoration = given.get("role", "").lower() in ("none", "presentation")
    number = given.get(MARK_ATTRIBUTE, "")
    return None if is_named or is_decoration or not number.isdecimal() else int(number)


def _as_attribute(text: str) -> str:
    # Braces would be run by a site's templates, and a bar would split a Markdown table's cell.
    safe = re.sub(r"[{}|`]|[^ -~]", lambda found: f"&#{ord(found[0])};", html.escape(text))
    return f' alt="{safe}"'


def _in_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&|~${}]", r"\\\g<0>", text)


def _why_skipped(node: LexborNode) -> tuple[str, str] | None:
    """Return the address of a picture that is not an <img> and what it needs, or else None."""
    given, tag = attributes_of(node), node.tag or ""
    address = given.get("src") or given.get("data") or given.get("data-src", "")
    if tag == "svg":
        has_title = any(child.tag == "title" and child.text().strip() for child in node.iter())
        advice = 'Give it a <title>, or aria-hidden="true" if it is decoration.'
        return None if has_title else ("<svg>", f"It is a drawing in SVG. {advice}")
    if tag == "input":
        is_picture = given.get("type", "").lower() == "image"
        return (
            (address, "It is a button. Its alt text must say what it does.") if is_picture else None
        )
    if tag == "video":
        poster = given.get("poster")
        return (poster, "It is a video's poster. Give the video an aria-label.") if poster else None
    if tag == "canvas":
        advice = f"A script draws it. {_UNLESS_DECORATION}"
        return None if node.text().strip() else ("<canvas>", advice)
    in_style = _BACKGROUND.search(given.get("style", ""))
    lazy = (text for name, text in given.items() if name.startswith(("data-bg", "data-background")))
    if background := in_style[1] if in_style else next(filter(PICTURE_FILE.search, lazy), ""):
        return background, f"It is a background. {_UNLESS_DECORATION}"
    if tag not in ("source", "script") and PICTURE_FILE.search(address):
        return address, f"It is in a <{tag}> element. Give that alt text or an aria-label."
    if given.get("role", "").lower() == "img":
        return f"<{tag}>", 'It has role="img" and no name. Give it an aria-label.'
    return None


def _check_size(file: Path, text: str, is_markdown: bool) -> None:
    counts = [(text.count("<"), MAX_TAGS, "tags")]
    if is_markdown:
        counts += [
            (len(text), MAX_MARKDOWN_CHARACTERS, "characters"),
            (text.count("|"), MAX_MARKDOWN_CELLS, "table cells"),
            (text.count("["), MAX_MARKDOWN_LINKS, "links and pictures"),
            (sum(map(text.count, "\n*_`>&\\")), MAX_MARKDOWN_MARKUP, "lines and Markdown marks"),
        ]
    for count, limit, what in counts:
        if count > limit:
            raise QacapError(f"{file} is over the limit of {limit:,} {what}.")


def _parse_within_limits(file: Path, html: str) -> LexborHTMLParser:
    """Parse a page, unless it is nested too deeply.

    The parser's time grows with the square of the depth, so a long page is tried in pieces first.
    """
    tags = [found.start() for found in re.finditer("<", html)]
    if len(tags) > 3 * MAX_TAGS:
        raise QacapError(f"{file} is over the limit of {MAX_TAGS:,} tags.")
    for start, end in pairwise(tags[::_TAGS_IN_A_PIECE]):
        # A piece can seem deep for lack of what comes before it, so that is parsed to confirm.
        if _is_too_deep(LexborHTMLParser(html[start:end])):
            _checked(file, LexborHTMLParser(html[:end]))
    return _checked(file, LexborHTMLParser(html))


def _checked(file: Path, tree: LexborHTMLParser) -> LexborHTMLParser:
    if _is_too_deep(tree):
        raise QacapError(f"{file} is nested more than {MAX_DEPTH} deep.")
    return tree


def _is_too_deep(tree: LexborHTMLParser) -> bool:
    level = [tree.root] if tree.root else []
    for _ in range(MAX_DEPTH + 1):
        level = [child for node in level for child in node.iter()]
    return bool(level)
