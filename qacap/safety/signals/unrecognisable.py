"""The chance that nothing can be made out in the photo."""

from qacap.caption import Caption
from qacap.evidence.flaw_detector import FlawDetector
from qacap.evidence.gathering import PhotoEvidence


def measure(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> dict[str, float]:
    # Not `evidence.flaws`, which may come from a later detector than the calibration's.
    flaws = detector.flaws(evidence.embedding, evidence.measures)
    return {"unrecognisable": flaws["unrecognisable"]}
