"""`calibration.json`: what was fitted for one model, where it is kept, and its older formats."""

import logging
import os
from collections.abc import Mapping
from itertools import count
from math import inf, tanh
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import Field

from qacap.errors import QacapError
from qacap.files import read_versioned, write_atomically
from qacap.metrics.risk import Outcome
from qacap.models.checkpoint import UNTUNED, find_checkpoint
from qacap.models.loading import Model, fingerprint_of, is_own
from qacap.models.naming import parse_model
from qacap.models.writing import Samples, still_writes
from qacap.settings import Settings

FORMAT_VERSION = 3
CALIBRATION_FILE = "calibration.json"
PIXEL_HASH_DIGITS = 16

log = logging.getLogger(__name__)


class Scale(Settings):
    """A logistic model of named signals, with what it was fitted on."""

    flaw_detector: str
    signal_versions: dict[str, int]
    intercept: float
    weights: dict[str, float]
    # A signal that hardly varied in the fit can get a huge weight, so it is held to this range.
    ranges: dict[str, tuple[float, float]] = Field(default_factory=dict)

    def chance(self, signals: Mapping[str, float]) -> float:
        if unknown := self.weights.keys() - signals.keys():
            raise QacapError(f"The calibration needs {min(unknown)}. Run `qacap calibrate` again.")
        odds = self.intercept
        for name, weight in self.weights.items():
            low, high = self.ranges.get(name, (-inf, inf))
            odds += weight * min(max(signals[name], low), high)
        return (1 + tanh(odds / 2)) / 2


class Calibration(Settings):
    """Turns one model's own probabilities into the chance that it is right."""

    format_version: int = FORMAT_VERSION
    weights_hash: str
    data: list[str]
    judged_by: Literal["references", "people"]
    caption: Scale
    word: Scale | None
    # For a model that answers questions: the chance that people cannot tell.
    unanswerable: Scale | None = None
    # Each dev caption's confidence by a fit that left its photo out, and whether it was right.
    held_out: list[Outcome] = Field(min_length=1)
    # What it rests on, which formats 1 and 2 do not say: each photo's signature, the pixels' hash
    # of each photo from which a study made its views, and each judged caption's id.
    photos: list[Annotated[str, Field(pattern="^[0-9a-f]{48}$")]] = Field(default_factory=list)
    originals: list[str] = Field(default_factory=list)
    examples: list[str] = Field(default_factory=list)
    # By these, other weights behind the name of a function or an endpoint are noticed.
    samples: Samples = Field(default_factory=list)

    def after(self, earlier: "Calibration") -> "Calibration":
        """As an update of an earlier one, which also rests on all that the earlier one did."""
        lists = ("data", "photos", "originals", "examples")
        joined = {k: list(dict.fromkeys(getattr(earlier, k) + getattr(self, k))) for k in lists}
        return self.model_copy(update=joined)

    def write(self, file: Path) -> Path | None:
        """Write the file. One that is there already is kept under the name that is returned."""
        kept = None
        if file.exists():
            names = (file.with_suffix(f".{number}.json") for number in count(1))
            kept = next(name for name in names if not name.exists())
            write_atomically(kept, file.read_bytes())
        write_atomically(file, (self.model_dump_json() + "\n").encode())
        return kept


def calibration_file(model: Model) -> Path:
    """Beside a checkpoint's weights. A user's own captioner has none, so it goes by fingerprint."""
    if not is_own(model):
        return find_checkpoint(parse_model(model).source) / CALIBRATION_FILE
    folder = os.environ.get("QACAP_CALIBRATIONS") or user_data_path("qacap") / "calibrations"
    return Path(folder, f"{fingerprint_of(model)}{'-questions' * parse_model(model).answers}.json")


def find_calibration(model: Model) -> Calibration | None:
    """Read a model's calibration, if it has one."""
    file = calibration_file(model)
    if parse_model(model).source == UNTUNED or not file.exists():
        return None
    stored = read_versioned(file, "calibration", FORMAT_VERSION)
    if stored["format_version"] == 1:
        stored = _from_format_1(stored)
    calibration = Calibration.parse(stored, file)
    if calibration.weights_hash != fingerprint_of(model):
        raise QacapError(
            f"{file} was made for other weights. Delete it, or run `qacap calibrate` again."
        )
    if not still_writes(parse_model(model), calibration.samples):
        log.warning("%s has changed, so its calibration is not used. Calibrate it again.", model)
        return None
    return calibration


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 does not say what it was fitted on, because there was only one choice."""
    versions = {"probability": 1, "length": 1, "photo_fit": 1, "unrecognisable": 1}
    basis = {"flaw_detector": "9020032e77aa2347", "signal_versions": versions}
    scales = {k: stored[k] | basis for k in ("caption", "word") if isinstance(stored.get(k), dict)}
    return stored | scales | {"format_version": 2}
