"""The chance of each flaw: a logistic model for each, on SigLIP's embedding and the pixels.

A detector's file is named by its hash. None is ever deleted, because a calibration goes on using
the one that it was fitted on.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save

from qacap.data.photo import FLAWS
from qacap.evidence.pixel_measures import is_blank
from qacap.reading import PhotoReading

FOLDER = Path(__file__).with_name("detectors")
# The one behind the flaws that users see, and behind each new calibration.
CURRENT_DETECTOR = "298976ddfe9ce4d3"
# These are rules, not fitted chances. Each sets a floor or a ceiling on the detector's figure.
_SHOWN, _RULED_OUT = 0.9, 0.1
_CLEAR_FROM = 0.95


@dataclass(frozen=True)
class FlawDetector:
    """Tells what is wrong with a photo from its embedding and its pixel measures."""

    measures: Sequence[str]
    weights: NDArray[np.float32]  # (flaws, 768 + measures)
    biases: NDArray[np.float32]  # (flaws,)
    usual_photo: NDArray[np.float32]  # (768,), the mean embedding of photos with no flaw

    def flaws(
        self, embedding: NDArray[np.float32], measures: Mapping[str, float]
    ) -> dict[str, float]:
        inputs = np.array([*embedding, *(measures[name] for name in self.measures)], np.float32)
        chances = np.exp(-np.logaddexp(0, -(self.weights @ inputs + self.biases)))  # the logistic
        flaws = dict(zip(FLAWS, chances.tolist(), strict=True))
        return flaws | {"unrecognisable": 1.0} if is_blank(measures) else flaws

    def write(self, folder: Path) -> Path:
        tensors = {"weights": self.weights, "biases": self.biases, "usual_photo": self.usual_photo}
        content = save(tensors, {"measures": " ".join(self.measures)})
        file = folder / f"{hashlib.sha256(content).hexdigest()[:16]}.safetensors"
        file.write_bytes(content)
        return file


def known_detectors() -> list[str]:
    """The names of the detectors that this version of qacap holds."""
    return [file.stem for file in FOLDER.glob("*.safetensors")]


@cache
def load_detector(name: str = CURRENT_DETECTOR) -> FlawDetector:
    """Load one of the known detectors."""
    with safe_open(FOLDER / f"{name}.safetensors", "np") as file:
        tensors = map(file.get_tensor, ("weights", "biases", "usual_photo"))
        return FlawDetector(file.metadata()["measures"].split(), *tensors)


def flaws_given_print(flaws: Mapping[str, float], reading: PhotoReading) -> dict[str, float]:
    """What the print in a photo shows of its flaws, more surely than a detector can."""
    known = dict(flaws)
    clear = [line for line in reading.lines if line.confidence >= _CLEAR_FROM and line.text[2:]]
    if reading.quarter_turns:
        known["rotation"] = max(flaws["rotation"], _SHOWN)
    elif reading.quarter_turns == 0:
        known["rotation"] = min(flaws["rotation"], _RULED_OUT)
    if any(line.cut_at for line in clear):
        known["framing"] = max(flaws["framing"], _SHOWN)
    # The captioner sees the dark photo, not the brightened one, and may make out nothing in it.
    if (clear or reading.codes) and not reading.was_brightened:
        known["unrecognisable"] = min(flaws["unrecognisable"], _RULED_OUT)
    return known
