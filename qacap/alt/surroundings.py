"""The text around each picture of a parsed page."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from qacap.alt.spots import without_marks

_UNREAD = re.compile("head|script|style|template|pre|textarea|select|svg|math|nav|button")
# Their text is never a picture that failed to be drawn.
_VERBATIM = ("code", "kbd", "samp", "script", "style", "textarea", "title", "pre")
# A site generator's tags and attribute lists, and pictures that Markdown did not draw.
_NOT_PROSE = re.compile(r"\{\{[^{}]*+\}\}|\{[%:][^{}]*+\}|!\[\[[^][]*+\]\]|!\[\](?:\([^()]*+\))?")
_INLINE = re.compile(
    "a|abbr|b|bdi|big|cite|code|del|em|font|i|img|ins|kbd|mark|picture|q|s|small|source|span|"
    "strong|sub|sup|time|u|var|wbr"
)
# Blogs and wikis that use no <figure> give their captions a class.
_CAPTION_CLASS = re.compile(r"caption(?:-text)?$", re.IGNORECASE)
# Together, no more than the context model reads.
_CAPTION_WORDS, _NEARBY_WORDS, _HEADING_WORDS = 30, 20, 10
_CAPTION_LEVELS = 3


@dataclass
class _Block:
    """A run of text with no break in it."""

    kind: str  # caption, heading or text
    ancestors: tuple[int, ...]  # the nearest few
    parts: list[str] = field(default_factory=list)

    def words(self) -> list[str]:
        return _NOT_PROSE.sub(" ", without_marks("".join(self.parts))).split()


class Surroundings:
    """A page as a screen reader meets it: its elements, and the text around each <img>."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.elements: list[LexborNode] = []
        self._running_text: list[str] = []
        self._blocks = [_Block("text", ())]
        self._place: dict[int, int] = {}
        if tree.root:
            self._walk(tree.root, self._blocks[0], unread=False, verbatim=False)
        self._words = [block.words() for block in self._blocks]
        self._by_kind = {
            kind: [at for at, b in enumerate(self._blocks) if b.kind == kind and self._words[at]]
            for kind in ("caption", "heading", "text")
        }

    @property
    def running_text(self) -> str:
        """All the text outside code, scripts and the like."""
        return " ".join(self._running_text)

    def context(self, picture: LexborNode) -> str:
        """Its caption or title, the nearest paragraph, and the heading that it is under."""
        at = self._place[picture.mem_id]
        title = without_marks(picture.attributes.get("title") or "").split()
        before, after = self._either_side("text", at)
        heading, _ = self._either_side("heading", at + 1)
        # A paragraph belongs with the picture only if no heading comes between them.
        next_heading = self._either_side("heading", at)[1]
        if after is not None and next_heading is not None and next_heading < after:
            after = None
        if before is not None and heading is not None and before < heading:
            before = None
        # Markdown has no captions, so people put one in a short line under the picture.
        is_near = after is not None and (after == at or len(self._words[after]) <= _NEARBY_WORDS)
        nearby = after if is_near or before is None else before
        pieces = (
            (self._caption(at) or title)[:_CAPTION_WORDS],
            [] if nearby is None else self._words[nearby][:_NEARBY_WORDS],
            [] if heading is None else self._words[heading][:_HEADING_WORDS],
        )
        return " ".join(dict.fromkeys(_as_sentence(words) for words in pieces if words))

    def _caption(self, at: int) -> list[str]:
        """The nearest one that shares a figure, or the like, with the picture."""
        ancestors = self._blocks[at].ancestors
        found = [
            (ancestors.index(self._blocks[each].ancestors[0]), each)
            for each in reversed(self._either_side("caption", at))
            if each is not None and self._blocks[each].ancestors[0] in ancestors
        ]
        return self._words[min(found, key=lambda pair: pair[0])[1]] if found else []

    def _either_side(self, kind: str, at: int) -> tuple[int | None, int | None]:
        """The last such block before this one, and the first from it on."""
        places = self._by_kind[kind]
        split = bisect_left(places, at)
        return places[split - 1] if split else None, places[split] if split < len(places) else None

    def _walk(self, parent: LexborNode, block: _Block, unread: bool, verbatim: bool) -> None:
        for node in parent.iter(include_text=True):
            tag = node.tag or ""
            if node.is_text_node or tag == "br":
                text = node.text_content or " "
                self._blocks[-1].parts.append("" if unread else text)
                self._running_text.append("" if verbatim else text)
            elif not node.is_element_node or _is_hidden(node):
                continue
            elif tag == "img":
                self.elements.append(node)
                self._place[node.mem_id] = len(self._blocks) - 1
            else:
                # The shapes inside a drawing are not pictures of their own.
                self.elements += [] if tag == "image" else [node]
                inner = _open(node, block)
                self._blocks += [inner] if inner else []
                is_unread = unread or bool(_UNREAD.fullmatch(tag))
                self._walk(node, inner or block, is_unread, verbatim or tag in _VERBATIM)
                self._blocks += [_Block(block.kind, block.ancestors)] if inner else []


def _open(node: LexborNode, outer: _Block) -> _Block | None:
    """The block that an element starts, unless it is part of a line."""
    tag, classes = node.tag or "", (node.attributes.get("class") or "").split()
    is_caption = tag == "figcaption" or any(map(_CAPTION_CLASS.search, classes))
    if is_caption and not node.css_first("img"):
        # Filed under its parent, which is what it shares with its picture.
        return _Block("caption", outer.ancestors or (0,))
    if _INLINE.fullmatch(tag):
        return None
    if outer.kind == "caption":
        return _Block("caption", outer.ancestors)
    kind = "heading" if re.fullmatch("h[1-6]", tag) else "text"
    return _Block(kind, (node.mem_id, *outer.ancestors)[:_CAPTION_LEVELS])


def _is_hidden(node: LexborNode) -> bool:
    return (node.attributes.get("aria-hidden") or "").lower() == "true"


def _as_sentence(words: list[str]) -> str:
    text = " ".join(words)
    return text if text.endswith((".", "!", "?")) else f"{text.rstrip(',;:')}."
