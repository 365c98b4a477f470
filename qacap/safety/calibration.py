"""`calibration.json`: from a model's own probabilities to the chance of being right."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import tanh
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field

from qacap.caption import Caption
from qacap.errors import QacapError
from qacap.files import read_versioned, write_atomically
from qacap.metrics.risk import Outcome
from qacap.models.checkpoint import UNTUNED, find_checkpoint
from qacap.models.loading import Model, fingerprint_of, is_own
from qacap.settings import Settings

FORMAT_VERSION = 1
CALIBRATION_FILE = "calibration.json"


class Scale(Settings):
    """A logistic model of named signals."""

    intercept: float
    weights: dict[str, float]

    def chance(self, signals: Mapping[str, float]) -> float:
        if unknown := self.weights.keys() - signals.keys():
            raise QacapError(f"The calibration needs {min(unknown)}. Run `qacap calibrate` again.")
        odds = self.intercept + sum(signals[name] * each for name, each in self.weights.items())
        return (1 + tanh(odds / 2)) / 2


class Calibration(Settings):
    format_version: int = FORMAT_VERSION
    weights_hash: str
    data: list[str]
    judged_by: Literal["references", "people"]
    caption: Scale
    word: Scale | None
    # Each dev caption's confidence by a fit that left its photo out, and whether it was right.
    held_out: list[Outcome] = Field(min_length=1)

    def write(self, file: Path) -> None:
        write_atomically(file, (self.model_dump_json() + "\n").encode())

    def apply(
        self, caption: Caption, whole: Mapping[str, float], of_words: Sequence[Mapping[str, float]]
    ) -> Caption:
        words = tuple(
            replace(word, confidence=self.word.chance(signals), raw_confidence=word.confidence)
            if self.word
            else word
            for word, signals in zip(caption.words, of_words, strict=True)
        )
        chance, raw = self.caption.chance(whole), caption.confidence
        return replace(
            caption, confidence=chance, raw_confidence=raw, words=words, is_calibrated=True
        )


def calibration_file(model: Model) -> Path:
    """Beside a checkpoint's weights. A user's own captioner has none, so it goes by fingerprint."""
    if not is_own(model):
        return find_checkpoint(model) / CALIBRATION_FILE
    folder = os.environ.get("QACAP_CALIBRATIONS") or user_data_path("qacap") / "calibrations"
    return Path(folder, f"{fingerprint_of(model)}.json")


def find_calibration(model: Model) -> Calibration | None:
    file = calibration_file(model)
    if model == UNTUNED or not file.exists():
        return None
    calibration = Calibration.parse(read_versioned(file, "calibration", FORMAT_VERSION), file)
    if calibration.weights_hash != fingerprint_of(model):
        raise QacapError(
            f"{file} was made for other weights. Delete it, or run `qacap calibrate` again."
        )
    return calibration
