"""An HTML or Markdown page: its pictures that lack alt text, and a copy that has it.

Parsers do not say where in the file an element was. So each place where alt text could go gets a
numbered mark, and the marks that come out of the parser on a picture are the real ones. The copy
is then the file's own text, with nothing but insertions.
"""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser, LexborNode

from qacap.alt.surroundings import Surroundings
from qacap.errors import QacapError, SettingError

MAX_BYTES = 50_000_000
MAX_TAGS = 100_000
MAX_MARKDOWN_CHARACTERS = 2_000_000
MAX_PICTURES = 1000

_HTML, _MARKDOWN = (".html", ".htm", ".xhtml"), (".md", ".markdown")
_MARK = "qacapspot"
_MARKS = re.compile(rf" data-{_MARK}=\d+ |{_MARK}\d+")
_TAG = r"(?P<tag><img)(?=[\s/>])"
_BRACKETS = r"!\[(?=[ \t]*\])"


@dataclass(frozen=True)
class Picture:
    line: int
    source: str
    context: str
    at: int  # where its alt text goes
    in_brackets: bool


class Page:
    def __init__(self, file: Path) -> None:
        suffix = file.suffix.lower()
        if suffix not in _HTML + _MARKDOWN:
            raise SettingError(f"{file} must end in one of {', '.join(_HTML + _MARKDOWN)}.")
        self._text = _read(file, is_markdown := suffix in _MARKDOWN)
        spot = re.compile(f"{_TAG}|{_BRACKETS}" if is_markdown else _TAG, re.IGNORECASE)
        self._spots, numbers = list(spot.finditer(self._text)), count()
        marked = spot.sub(
            lambda found: (
                found[0]
                + (f" data-{_MARK}={next(numbers)} " if found["tag"] else f"{_MARK}{next(numbers)}")
            ),
            self._text,
        ).removeprefix("\N{BYTE ORDER MARK}")
        if is_markdown:
            marked = MarkdownIt("commonmark").enable("table").render(marked)
        tree = LexborHTMLParser(marked)
        base = tree.css_first("base[href]")
        self.base = base.attributes["href"] or "" if base else ""
        self.pictures = self._find(tree, file)

    def with_alt_text(self, texts: Mapping[Picture, str]) -> bytes:
        parts, done = [], 0
        for picture in sorted(texts, key=lambda each: each.at):
            escape = _in_markdown if picture.in_brackets else _as_attribute
            parts += [self._text[done : picture.at], escape(" ".join(texts[picture].split()))]
            done = picture.at
        return "".join([*parts, self._text[done:]]).encode()

    def _find(self, tree: LexborHTMLParser, file: Path) -> list[Picture]:
        surroundings = Surroundings(tree)
        lacking = {
            number: node
            for node in surroundings.pictures
            if (number := _spot_number(node)) is not None and number < len(self._spots)
        }
        if len(lacking) > MAX_PICTURES:
            raise QacapError(f"{file} has over {MAX_PICTURES:,} pictures that lack alt text.")
        pictures, line, counted = [], 1, 0
        for number, node in sorted(lacking.items()):
            spot = self._spots[number]
            line, counted = line + self._text.count("\n", counted, spot.start()), spot.start()
            context = _MARKS.sub("", surroundings.context(node))
            pictures.append(Picture(line, _source(node), context, spot.end(), not spot["tag"]))
        return pictures


def _read(file: Path, is_markdown: bool) -> str:
    if file.stat().st_size > MAX_BYTES:
        raise QacapError(f"{file} is over the limit of {MAX_BYTES // 10**6} MB.")
    try:
        # Not read_text, which would change the line ends.
        text = file.read_bytes().decode()
    except UnicodeDecodeError:
        raise QacapError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    if text.count("<") > MAX_TAGS:
        raise QacapError(f"{file} is over the limit of {MAX_TAGS:,} tags.")
    if is_markdown and len(text) > MAX_MARKDOWN_CHARACTERS:
        raise QacapError(f"{file} is over the limit of {MAX_MARKDOWN_CHARACTERS:,} characters.")
    return text


def _spot_number(image: LexborNode) -> int | None:
    """None if the picture has a name already, or is marked as decoration."""
    given = {name: (value or "").strip().lower() for name, value in image.attributes.items()}
    if in_brackets := re.fullmatch(rf"{_MARK}(\d+)", given.get("alt", "")):
        return int(in_brackets[1])
    named = "alt" in given or given.get("aria-label") or given.get("aria-labelledby")
    hidden = given.get("role") in ("none", "presentation")
    number = given.get(f"data-{_MARK}", "")
    return None if named or hidden or not number.isdecimal() else int(number)


def _source(image: LexborNode) -> str:
    """A picture that loads lazily has only a stand-in as its `src`."""
    given = {name: (value or "").strip() for name, value in image.attributes.items()}
    first_of_set = next(iter(given.get("srcset", "").split()), "").rstrip(",")
    return given.get("data-src") or given.get("src") or first_of_set


def _as_attribute(text: str) -> str:
    # Braces would be run by a site's templates, and a bar would split a Markdown table's cell.
    safe = re.sub(r"[{}|`]|[^ -~]", lambda found: f"&#{ord(found[0])};", html.escape(text))
    return f' alt="{safe}"'


def _in_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&|~${}]", r"\\\g<0>", text)
