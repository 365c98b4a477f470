"""How well SigLIP finds that the caption fits the photo. A fluent invention fits badly."""

from qacap.caption import Caption
from qacap.evidence.flaw_detector import FlawDetector
from qacap.evidence.gathering import PhotoEvidence
from qacap.models.encoders.siglip_text import embed_text


def measure(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> dict[str, float]:
    text = embed_text(caption.text).numpy()
    return {
        "fit_to_photo": float(text @ evidence.embedding),
        # A bland caption fits any photo.
        "fit_to_any_photo": float(text @ detector.usual_photo),
    }
