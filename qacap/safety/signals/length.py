"""The caption's length. It is retired, and kept for the calibrations that were fitted on it.

Length says little that the other signals do not, and it rewards a short, bland caption. The floor
of nine words hides that, and has no sound basis.
"""

from math import log

from qacap.caption import Caption
from qacap.evidence.flaw_detector import FlawDetector
from qacap.evidence.gathering import PhotoEvidence


def measure(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> dict[str, float]:
    return {"length": log(1 + max(len(caption.words), 9))}
