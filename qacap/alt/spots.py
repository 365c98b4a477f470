"""Marking each place in a page's source that looks like a picture.

Parsers do not say where in the file an element was. So each such place, a spot, gets a numbered
mark before parsing, and where the mark comes out tells whether the spot is really a picture.
"""

import re
from dataclasses import dataclass
from typing import Literal

from qacap.alt.addresses import PICTURE_FILE

MARK_ATTRIBUTE = "data-qacapspot"
TEXT_MARK = re.compile(r"qacapspot(\d+)x")
_ANY_MARK = re.compile(rf""" {MARK_ATTRIBUTE}=\d+ |{TEXT_MARK.pattern}""")

_FRONT_MATTER = re.compile(
    r"""(---|\+\+\+)[ \t]*\r?\n(?=\s*+(?:[\w"'. -]+[:=]|[#\[]|\1))"""
    r".*?^(?:\1|\.\.\.)[ \t]*\r?$",
    re.DOTALL | re.MULTILINE,
)
_TAG = (
    r"(?P<tag><(?:img|image|svg|input|object|embed|video|canvas)(?=[\s/>])"
    r"|<[a-z][\w-]*+(?=\s[^<>]*?(?:url\(|role=.?img|data-(?:bg|background)|src=)))"
)
# A site generator's own tag, such as {% include figure.html src="a.jpg" %}.
_SHORTCODE = r"(?P<shortcode>\{%(?!-?\s*(?:if|elsif|assign|set)\b)[^{}]*+\}|\{\{[<%][^{}]*+\}\})"
_BRACKETS = (
    r"(?<!\\)!\[(?P<alt>[^\[\]\n]*+)\](?:\((?P<target>(?:[^()\n]|\([^()\n]*+\))*+)\))?"
    # After the bar of Obsidian's embed comes alt text, unless it is only a size.
    r"|(?P<embed>!\[\[[^\[\]\n|]*+(?:\|\s*+(?:\d++(?:x\d++)?)?\s*+)?\]\])"
    r"|(?P<directive>^[`:]{3,}\{(?:image|figure)\}.*+)"
)
_HTML_SPOT = re.compile(f"{_TAG}|{_SHORTCODE}", re.IGNORECASE)
_MARKDOWN_SPOT = re.compile(f"{_TAG}|{_SHORTCODE}|{_BRACKETS}", re.IGNORECASE | re.MULTILINE)
_REFERENCE = re.compile(r"\[[^]]")
_LOOSE, _SIZE = re.compile(r"[\s{]"), re.compile(r"\s=\d*x\d*")
_AFTER_THE_ADDRESS = re.compile(r"""\s(?:=\d*x\d*|(?P<title>"[^"]*"|'[^']*'))$""")

# What an editor or a camera fills in tells a screen reader's user nothing.
_FILLER = re.compile(
    rf".{{,200}}{PICTURE_FILE.pattern}|(?:img|dsc[nf]?|pxl|image|photo|picture|pic|graphic|untitled|"
    r"placeholder|alt(?: text)?|(?:enter )?image description(?: here)?)[\d _.-]*",
    re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""[\s/]*+(([^\s/>=]++)(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?)""")


@dataclass(frozen=True)
class Spot:
    kind: Literal["tag", "brackets", "shortcode"]
    line: int
    alt_at: int  # where alt text would go
    # The address or the whole shortcode, where the parser is not given it or may not draw it.
    source: str = ""
    has_loose_address: bool = False


def mark_spots(text: str, is_markdown: bool) -> tuple[str, list[Spot]]:
    """Return the text to parse, without any front matter, and the spots by their numbers."""
    front_matter = _FRONT_MATTER.match(text)
    done = front_matter.end() if front_matter else 0
    parts: list[str] = []
    spots: list[Spot] = []
    line, counted = 1, 0
    for found in (_MARKDOWN_SPOT if is_markdown else _HTML_SPOT).finditer(text, done):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        marked, spot = _mark(found, line, len(spots))
        parts += [text[done : found.start()], marked]
        spots += [spot] if spot else []
        done = found.end()
    return "".join([*parts, text[done:]]), spots


def is_filler(alt: str) -> bool:
    """Whether alt text is only a file's name, or a word such as "image"."""
    return bool(_FILLER.fullmatch(alt.strip()))


def alt_span(text: str, spot: Spot) -> tuple[int, int]:
    """The part of the page's source that new alt text replaces. It is empty but for a filler."""
    if spot.kind == "brackets":
        end = text.index("]", spot.alt_at)
        return spot.alt_at, end if is_filler(text[spot.alt_at : end]) else spot.alt_at
    at = spot.alt_at
    while found := _ATTRIBUTE.match(text, at):
        if found[2].lower() == "alt":
            return found.start(1) - (text[found.start(1) - 1] == " "), found.end()
        at = found.end()
    return spot.alt_at, spot.alt_at


def without_marks(text: str) -> str:
    return _ANY_MARK.sub("", text)


def _mark(found: re.Match[str], line: int, number: int) -> tuple[str, Spot | None]:
    whole, mark = found[0], f"qacapspot{number}x"
    if found["tag"]:
        return f"{whole} {MARK_ATTRIBUTE}={number} ", Spot("tag", line, found.end())
    if found.lastgroup in ("shortcode", "embed", "directive"):
        is_directive = found.lastgroup == "directive"
        # A directive's options, alt among them, are on the lines under it.
        options = found.string[found.end() :][:500].split("\n\n")[0] if is_directive else ""
        if not PICTURE_FILE.search(whole) or re.search(r"\balt\s*[=:]", whole + options):
            return whole, None
        marked = f"{mark}\n{whole}" if is_directive else mark + whole
        return marked, Spot("shortcode", line, found.end(), " ".join(whole.split()))

    address, title = _split_target(found["target"] or "")
    # Jekyll's and many editors' Markdown allows spaces, templates and a size in an address.
    is_loose = bool(_LOOSE.search(address) or _SIZE.search(whole)) and not address.startswith("<")
    target = f"(address {title})" if is_loose else whole[len(found["alt"]) + 3 :]
    # With no address or reference after it, the alt text is itself the reference.
    is_label = found["target"] is None and not _REFERENCE.match(found.string, found.end())
    if found["alt"].strip() and (is_label or not is_filler(found["alt"])):
        return f"![{found['alt']}]{target}", None
    return f"![{mark}]{target}", Spot("brackets", line, found.start("alt"), address, is_loose)


def _split_target(target: str) -> tuple[str, str]:
    """The address and the title, without a size such as =200x100."""
    address, title = target.strip(), ""
    for _ in range(2):
        if after := _AFTER_THE_ADDRESS.search(address):
            address, title = address[: after.start()].rstrip(), title or after["title"] or ""
    return address, title
