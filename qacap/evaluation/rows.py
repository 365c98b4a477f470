"""The rows of an evaluation: one for each photo, noise and system."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from qacap.caption import UNANSWERABLE, Verdict
from qacap.errors import QacapError
from qacap.files import write_atomically
from qacap.metrics.inventions import InventionKind
from qacap.metrics.vqa import is_declined
from qacap.photos.noise import Noise

FORMAT_VERSION = 1
NO_NOISE = "none"

# A word's own confidence, its calibrated one, and whether the references bear it out.
WordOutcome = tuple[float, float | None, bool]


@dataclass(frozen=True, slots=True, config=ConfigDict(allow_inf_nan=False))
class Guess:
    """An answer that was withheld."""

    text: str
    confidence: float | None
    raw_confidence: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True, config=ConfigDict(allow_inf_nan=False))
class PhotoRow:
    """One system's caption of one photo, or its answer. A figure that was not measured is None."""

    format_version: int = FORMAT_VERSION
    image: str  # the photo's path inside the data folder
    image_id: int | str | None = None
    noise: str = NO_NOISE
    severity: float | None = None
    seed: int | None = None
    system: str
    model: str  # tells apart the training seeds of one system
    caption: str
    notice: str | None = None
    confidence: float | None = None
    raw_confidence: float | None = None  # the model's own, if `confidence` is calibrated
    is_calibrated: bool = False
    verdict: Verdict | None = None
    reason: str | None = None
    message: str | None = None
    word_outcomes: tuple[WordOutcome, ...] = ()
    cider: float | None = None
    closeness: float | None = None
    right: bool | None = None
    photo_match: float | None = None
    invented_objects: tuple[str, ...] | None = None
    invented_names: tuple[str, ...] | None = None
    # The place of each counted word among the caption's words, from 0, and what it counted as.
    marks: tuple[tuple[int, InventionKind], ...] = ()
    flaws: tuple[str, ...] = ()
    flaws_are_voted: bool = False  # by people, and not found by qacap
    difficulty: str | None = None
    uncaptionable: bool = False
    trained_on: bool = False  # whether the model was trained on this photo
    fitted_on: bool = False  # whether its calibration was
    references: tuple[str, ...] = ()
    reading: tuple[str, ...] = ()
    context: str = ""
    # With a question, `caption` is the answer and `references` are people's answers.
    question: str = ""
    answer_type: str | None = None
    accuracy: float | None = None
    guess: Guess | None = None
    told: str | None = None  # what qacap would let through, if the answer is another system's own

    @property
    def is_unanswerable(self) -> bool:
        """By the data set's type of answer, or else by what most people said."""
        if self.answer_type:
            return self.answer_type == UNANSWERABLE
        return 2 * sum(map(is_declined, self.references)) > len(self.references)

    @property
    def added_noise(self) -> Noise | None:
        return None if self.noise == NO_NOISE else Noise(self.noise, self.severity, self.seed or 0)

    def as_dict(self) -> dict[str, object]:
        """The row as plain JSON values."""
        return dict(_ROW.dump_python(self, mode="json"))


_ROW = TypeAdapter(PhotoRow)


def storable(text: str) -> str:
    """Without half characters, which JSON cannot store."""
    return text.encode(errors="replace").decode()


def write_rows(rows: Iterable[PhotoRow], file: Path) -> None:
    """Write JSON Lines."""
    write_atomically(file, b"".join(_ROW.dump_json(row) + b"\n" for row in rows))


def read_rows(file: Path) -> list[PhotoRow]:
    """Read what `write_rows` wrote."""
    rows = []
    try:
        with file.open("rb") as lines:
            for number, line in enumerate(lines, 1):  # noqa: B007
                if line.strip():
                    rows.append(_ROW.validate_json(line))
    except OSError as error:
        raise QacapError(f"Cannot read {file.name}: {error.strerror}.") from None
    except ValidationError:
        raise QacapError(f"{file.name}, line {number}: this is not a row of results.") from None
    if any(row.format_version != FORMAT_VERSION for row in rows):
        raise QacapError(f"{file.name} is in a later format than this qacap reads. Upgrade qacap.")
    return rows
