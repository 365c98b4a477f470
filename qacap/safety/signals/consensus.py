"""How close the caption is to what people would probably write of the photo.

A caption can fit a photo and still miss what people would say of it. Two linear maps take SigLIP's
embeddings into the sentence encoder's space: one from a photo to the mean meaning of people's
captions of it, and one from a sentence to its own meaning. `scripts/build/consensus.py` fits them.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from qacap.caption import Caption
from qacap.evidence.flaw_detector import FlawDetector
from qacap.evidence.gathering import PhotoEvidence
from qacap.models.encoders.siglip_text import embed_text

# Calibrations depend on this file. Other maps would be another version of the signal.
MAPS_FILE = Path(__file__).with_name("consensus-1.safetensors")


def measure(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> dict[str, float]:
    expected = _meaning("photo", evidence.embedding)
    return {"consensus": float(expected @ _meaning("text", embed_text(caption.text).numpy()))}


def _meaning(source: str, embedding: NDArray[np.float32]) -> NDArray[np.float32]:
    """(768,) in, (384,) out."""
    return _maps()[f"{source}.weight"] @ embedding + _maps()[f"{source}.bias"]


@cache
def _maps() -> dict[str, NDArray[np.float32]]:
    return {name: each.astype(np.float32) for name, each in load_file(MAPS_FILE).items()}
