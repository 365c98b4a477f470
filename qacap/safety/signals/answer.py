"""What the model's own chances, and the print, say of a short answer."""

import re
from math import log

from qacap.caption import Caption
from qacap.evidence.flaw_detector import FlawDetector
from qacap.evidence.gathering import PhotoEvidence
from qacap.metrics.vqa import is_declined
from qacap.safety.signals.probability import bounded


def measure(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> dict[str, float]:
    # Other people's models give no such chance, and only say that they cannot tell.
    declines = caption.unanswerable is None and is_declined(caption.text)
    chance, of_none = bounded(caption.confidence), bounded(1 if declines else caption.unanswerable)
    lines = [line.text for line in evidence.reading.lines] if evidence.reading else []
    printed = re.sub(r"\W", "", "".join(lines).casefold())
    words = [re.sub(r"\W", "", word) for word in caption.text.casefold().split()]
    return {
        "answer_odds": log(chance / (1 - chance)),
        "unanswerable_odds": log(of_none / (1 - of_none)),
        "answer_words": log(1 + len(words)),
        "answer_was_read": float(len("".join(words)) > 2 and all(w in printed for w in words)),
    }
