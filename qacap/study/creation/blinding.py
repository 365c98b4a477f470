"""Hiding which system wrote a caption."""

import re
import unicodedata

_NOTHING_SAID = "(No caption.)"
# Models differ in their typography, and markdown gives a chat model away.
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--", "`")
# Terminal colours, and invisible characters that do not change how a caption looks or sounds.
_IDLE = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\u00ad\u2060-\u2064\ufeff]"
    # Joiners shape Persian, Indic scripts and emoji, and Thai parts its words with U+200B.
    r"|(?<![^\x00-\u024f])[\u200b-\u200d]+"
)
_DIRECTION_MARKS = re.compile(r"[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_LOOSE_ENDS = r"^ |[ .!,;:\u0964\u06d4\u3002\uff01\u200b\u200e\u200f]+$"
_QUESTION_MARKS = ("?", "\N{ARABIC QUESTION MARK}", "\N{FULLWIDTH QUESTION MARK}")
# By the first word of the Unicode name of the caption's last letter.
_FULL_STOPS = {
    **dict.fromkeys(("CJK", "HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA"), "\u3002"),
    **dict.fromkeys(("DEVANAGARI", "BENGALI", "GURMUKHI"), "\u0964"),
}
_REWRITES = (
    (r"<(/?s|pad|eos|bos|start|end|\|\w+\|)>", " "),
    (r"^\s*(#+|[-*\u2022]) ", ""),
    (r"(?<!\w)([*_]+)(\S.*?)\1(?!\w)", r"\2"),
    (r"\s+", " "),
    # Tokenisers leave "a dog 's bowl , empty ." but " .5 mg" keeps its space.
    (r" ([,;:!?)%]|\.(?!\d)|'s\b|n't\b)", r"\1"),
    (r"\( ", "("),
    (_LOOSE_ENDS, ""),
    (r"""^"([^"]*)"$|^'([^']*)'$""", r"\1\2"),
    (_LOOSE_ENDS, ""),
)


def blind(caption: str) -> str:
    """Rewrite a caption in one style: sentence case, plain marks and a final full stop.

    Names lose their capitals too, since some systems write none.
    """
    text = unicodedata.normalize("NFC", caption).lower().translate(_PLAIN)
    if not any(unicodedata.bidirectional(each) in ("R", "AL") for each in text):
        text = _DIRECTION_MARKS.sub("", text)
    text = _IDLE.sub("", text)
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    if not text:
        return _NOTHING_SAID
    # Not upper(), which would give Georgian capitals that no sentence starts with.
    text = re.sub(r"(^|[.!?] )(\w)", lambda start: start[1] + start[2].title(), text)
    stop = "" if text.endswith(_QUESTION_MARKS) else _full_stop(text)
    return unicodedata.normalize("NFC", text + stop)


def _full_stop(text: str) -> str:
    last_letter = next(filter(str.isalpha, reversed(text)), "a")
    return _FULL_STOPS.get(unicodedata.name(last_letter, "").partition(" ")[0], ".")
