"""Whether the print in the photo bears out the names and numbers in the caption.

It finds them by a rule of its own, which must never change while calibrations depend on it.
"""

import re
from math import log

from qacap.caption import Caption
from qacap.evidence.flaw_detector import FlawDetector
from qacap.evidence.gathering import PhotoEvidence

_SHORTEST_WORD = 4


def measure(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> dict[str, float]:
    lines = [line.text for line in evidence.reading.lines] if evidence.reading else []
    # The reader often drops or adds spaces.
    printed = _letters("".join(lines))
    words = [re.sub(r"['’]s\b", "", word) for word in caption.text.split()[1:]]
    names = [_letters(word) for word in words if re.match(r"\W*[A-Z\d]", word)]
    long_words = [each for each in map(_letters, words) if len(each) >= _SHORTEST_WORD]
    return {
        "has_unread_name": float(any(name not in printed for name in names if name != "tv")),
        "words_read": log(1 + sum(word in printed for word in long_words)),
        "amount_of_print": log(1 + len(printed)),
    }


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
