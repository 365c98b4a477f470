"""The captioner's own probability for its caption."""

from math import log

from qacap.caption import Caption
from qacap.evidence.flaw_detector import FlawDetector
from qacap.evidence.gathering import PhotoEvidence

_NEAREST_TO_CERTAIN = 1e-4


def measure(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> dict[str, float]:
    return {"probability": log(bounded(caption.confidence))}


def bounded(probability: float | None) -> float:
    """A probability whose logarithm and odds are finite. A missing one counts as a half."""
    if probability is None:
        return 0.5
    return min(max(probability, _NEAREST_TO_CERTAIN), 1 - _NEAREST_TO_CERTAIN)
