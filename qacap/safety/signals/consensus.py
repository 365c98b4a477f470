"""How close the caption is to what people would probably write of this photo.

A caption can fit a photo and still miss what people would say of it. Two linear maps, fitted to
people's captions of training photos, take SigLIP's embeddings into one space of meanings: one from
a photo to the mean meaning of its captions, and one from a sentence to its own meaning.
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

# Other maps would make another version of this signal, with a file of its own.
MAPS_FILE = Path(__file__).with_name("consensus-1.safetensors")


def measure(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> dict[str, float]:
    expected = _meaning("photo", evidence.embedding)
    return {"consensus": float(expected @ _meaning("text", embed_text(caption.text).numpy()))}


def _meaning(kind: str, embedding: NDArray[np.float32]) -> NDArray[np.float32]:
    maps = _load_maps()
    return maps[f"{kind}.weight"] @ embedding + maps[f"{kind}.bias"]  # (768,) -> (128,)


@cache
def _load_maps() -> dict[str, NDArray[np.float32]]:
    return {name: each.astype(np.float32) for name, each in load_file(MAPS_FILE).items()}
