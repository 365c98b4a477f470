"""The chance of each flaw: a logistic model for each, on SigLIP's embedding and the pixels."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.special import expit

from qacap.data.photo import FLAWS
from qacap.evidence.gathering import PhotoEvidence
from qacap.evidence.pixel_measures import is_blank

# Written by scripts/build/flaw_detector.py.
SHIPPED_DETECTOR = Path(__file__).with_name("flaws.safetensors")


@dataclass(frozen=True)
class Detector:
    weights: NDArray[np.float32]  # `FLAWS` by `inputs`
    biases: NDArray[np.float32]
    usual_photo: NDArray[np.float32]  # the mean embedding

    def flaws(self, evidence: PhotoEvidence) -> dict[str, float]:
        chances = expit(self.weights @ inputs(evidence) + self.biases).tolist()
        flaws = dict(zip(FLAWS, chances, strict=True))
        return flaws | {"unrecognisable": 1.0} if is_blank(evidence.measures) else flaws


def inputs(evidence: PhotoEvidence) -> NDArray[np.float32]:
    return np.array([*evidence.embedding, *evidence.measures.values()], np.float32)


@cache
def shipped_detector() -> Detector:
    return Detector(**load_file(SHIPPED_DETECTOR))
