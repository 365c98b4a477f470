"""Hiding which system wrote a caption."""

import re
import unicodedata

_NOTHING_SAID = "(No caption.)"
# Models differ in their typography, and markdown gives a chat model away.
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--", "`")
_REWRITES = (
    (r"<(/?s|pad|eos|bos|start|end|\|\w+\|)>", " "),
    (r"^\s*(#+|[-*\u2022]) ", ""),
    (r"(?<!\w)([*_]+)(\S.*?)\1(?!\w)", r"\2"),
    (r"\s+", " "),
    # Tokenisers leave "a dog 's bowl , empty ." but " .5 mg" keeps its space.
    (r" ([,;:!?)%]|\.(?!\d)|'s\b|n't\b)", r"\1"),
    (r"\( ", "("),
    (r"^ |[ .!,;:]+$", ""),
    (r"""^"([^"]*)"$|^'([^']*)'$""", r"\1\2"),
    (r"^ |[ .!,;:]+$", ""),
)


def blind(caption: str) -> str:
    """The same words in one style: sentence case, plain marks and a final full stop.

    Names lose their capitals too, since some systems write none.
    """
    text = unicodedata.normalize("NFC", caption).lower().translate(_PLAIN)
    text = "".join(each for each in text if unicodedata.category(each) != "Cf")
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    if not text:
        return _NOTHING_SAID
    text = re.sub(r"(^|[.!?] )(\w)", lambda start: start[1] + start[2].upper(), text)
    return text if text.endswith("?") else f"{text}."
