"""`calibration.json`: from a model's own probabilities to the chance of being right."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import tanh
from pathlib import Path
from typing import Literal

from pydantic import Field

from qacap.caption import Caption
from qacap.errors import QacapError
from qacap.files import read_versioned, write_atomically
from qacap.metrics.risk import Outcome
from qacap.models.checkpoint import UNTUNED, Checkpoint, find_checkpoint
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

    def write(self, folder: Path) -> None:
        write_atomically(folder / CALIBRATION_FILE, (self.model_dump_json() + "\n").encode())

    def apply(
        self, caption: Caption, whole: Mapping[str, float], of_words: Sequence[Mapping[str, float]]
    ) -> Caption:
        words = tuple(
            replace(word, confidence=self.word.chance(signals), raw_confidence=word.confidence)
            if self.word
            else word
            for word, signals in zip(caption.words, of_words, strict=True)
        )
        chance = self.caption.chance(whole)
        return replace(caption, confidence=chance, raw_confidence=caption.confidence, words=words)


def find_calibration(model: str | os.PathLike[str]) -> Calibration | None:
    folder = find_checkpoint(model)
    file = folder / CALIBRATION_FILE
    if model == UNTUNED or not file.exists():
        return None
    calibration = Calibration.parse(read_versioned(file, "calibration", FORMAT_VERSION), file)
    if calibration.weights_hash != Checkpoint.read(folder).fingerprint:
        raise QacapError(
            f"{file} was made for other weights. Delete it, or run `qacap calibrate` again."
        )
    return calibration
