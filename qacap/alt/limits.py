"""Refusing a page that would take too long to parse, before it is parsed."""

import re
from itertools import pairwise
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from qacap.errors import QacapError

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


def check_text(file: Path, text: str, is_markdown: bool) -> None:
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


def parse_within_limits(file: Path, html: str) -> LexborHTMLParser:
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
