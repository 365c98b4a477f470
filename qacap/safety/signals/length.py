"""The caption's length: the more it says, the more there is to get wrong."""

from math import log

from qacap.caption import Caption
from qacap.evidence.flaw_detector import FlawDetector
from qacap.evidence.gathering import PhotoEvidence


def measure(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> dict[str, float]:
    return {"word_count": log(1 + len(caption.text.split()))}


def measure_from_nine_words(
    caption: Caption, evidence: PhotoEvidence, detector: FlawDetector
) -> dict[str, float]:
    """Version 1, for the calibrations that were fitted on it. Its floor has no sound basis."""
    return {"length": log(1 + max(len(caption.words), 9))}
