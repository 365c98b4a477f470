"""The result file that `qacap evaluate` writes and the results page reads."""

import os
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import Field, model_validator

from qacap.caption import Verdict
from qacap.data.caption_file import ROWS_SUFFIX
from qacap.data.photo import FLAWS
from qacap.errors import QacapError, SettingError
from qacap.evaluation.rows import NO_NOISE, PhotoRow, write_rows
from qacap.files import read_versioned, write_atomically
from qacap.metrics.intervals import Estimate
from qacap.metrics.risk import Bin, Cut
from qacap.metrics.titles import TITLES
from qacap.photos.noise import Noise
from qacap.settings import Settings

FORMAT_VERSION = 1
SHIPPED_RESULTS = Path(__file__).parents[1] / "results"
# A few photos with references, and the rows that the failure explorer shows of them.
SHIPPED_EXAMPLE = SHIPPED_RESULTS / "example"
ALL_PHOTOS = "all"
TRAINED_ON = "trained on"
UNCAPTIONABLE = "people could not caption"
# The costly parts of an evaluation, which a user can go without.
OPTIONAL_PARTS = ("confidence", "match", "reading")
# The first of these that a file has is the one that its summaries lead with.
_HEADLINES = ("cider", "accuracy", "answered", "photo_match", "words")
ANSWER_TYPES = ("other", "yes/no", "number", "unanswerable")

Task = Literal["captions", "questions"]
Scores = dict[str, Estimate]
PaperTable = Literal["systems", "difficulty", "ablation"]


class Run(Settings):
    """One model of a system, with the hash of its weights."""

    model: str
    hash: str


class Difference(Settings):
    """One system's scores minus another's, paired over the photos."""

    system: str
    minus: str
    scores: Scores


class CaptionReliability(Settings):
    """A figure is None where it has no value, as when every caption is right."""

    bins: list[Bin]
    right: Estimate
    auroc: Estimate | None
    raw_auroc: Estimate | None
    brier_skill: Estimate | None
    risk_ratio_at_70: Estimate | None
    verdicts: dict[Verdict, Estimate]
    confidence: Estimate | None = None  # the mean, which should be close to `right`
    right_by_verdict: dict[Verdict, Estimate] = Field(default_factory=dict)


class Reliability(Settings):
    """How far confidences can be trusted. ECE is among a slice's scores."""

    raw_words: list[Bin]
    words: list[Bin] | None = None
    captions: CaptionReliability | None = None  # or answers, with the withheld guesses among them
    # Of answers: the share of all questions that each threshold answers, and of those the wrong.
    risk_coverage: list[Cut] = Field(default_factory=list)


class Slice(Settings):
    """Every system on one group of photos under one noise."""

    noise: Noise | None
    group: str
    photos: int
    scores: dict[str, Scores]
    cider_of_runs: dict[str, list[float]]
    differences: list[Difference]
    # Each system's scores on the clean photos minus those under this noise, paired.
    losses: dict[str, Scores] = Field(default_factory=dict)
    reliability: dict[str, Reliability] = Field(default_factory=dict)
    # Of questions: what a system scores by never answering.
    declining: Scores = Field(default_factory=dict)

    def lead(self, system: str, other: str, score: str) -> Estimate | None:
        """One system's score minus another's, whichever way round the pair was stored."""
        for gap in self.differences:
            if {gap.system, gap.minus} == {system, other} and (found := gap.scores.get(score)):
                return found if gap.system == system else -found
        return None

    @property
    def label(self) -> str:
        if self.group in ANSWER_TYPES:
            return f"answer type: {self.group}"
        if self.group != ALL_PHOTOS:
            return f"flaw: {self.group}" if self.group in FLAWS else self.group
        return noise_label(self.noise)


class Results(Settings):
    """The scores of one evaluation. Fields with a default are absent from earlier files."""

    format_version: int = FORMAT_VERSION
    task: Task = "captions"
    title: str
    note: str = ""
    paper_table: PaperTable | None = None
    data: str
    split: str
    signature: str
    runtime: str
    # A system is one model, or one recipe trained with several seeds.
    systems: dict[str, list[Run]] = Field(min_length=1)
    unreadable: list[str]
    slices: list[Slice] = Field(min_length=1)
    # One for each noise: how often a system declines or invents where people saw nothing.
    uncaptionable: list[Slice] = Field(default_factory=list)
    # How often the invention rates accuse the references themselves.
    people: Scores = Field(default_factory=dict)
    warnings: list[str] = Field(default_factory=list)
    # The data folder, as a path from the folder of this file, if its rows were kept beside it.
    photo_folder: str | None = None

    @property
    def headline(self) -> str:
        """The main score: CIDEr or accuracy, or one that needs no references if there were none."""
        scores = self.slices[0].scores.get(next(iter(self.systems)), {})
        return next((name for name in _HEADLINES if name in scores), _HEADLINES[0])

    @property
    def whole(self) -> list[Slice]:
        """The slices of all photos, one for each noise."""
        return [each for each in self.slices if each.group == ALL_PHOTOS]

    @model_validator(mode="after")
    def _every_system_is_scored(self) -> Self:
        for each in self.slices:
            if any(self.headline not in each.scores.get(name, {}) for name in self.systems):
                raise ValueError(f"a system has no {TITLES[self.headline]} for {each.label}")
        return self

    @classmethod
    def read(cls, file: Path) -> "Results":
        values = read_versioned(file, "result", FORMAT_VERSION)
        if "slices" not in values:
            raise QacapError(f"{file} is not a result file from `qacap evaluate`.")
        return cls.parse(values, file)

    def write(self, file: Path) -> None:
        write_atomically(file, (self.model_dump_json() + "\n").encode())

    def save(self, rows: Sequence[PhotoRow], data: Path, file: Path) -> None:
        """Write the result file, and beside it the rows that it was made from."""
        try:
            # A path from the file, so that the two folders can be moved together.
            photo_folder = Path(os.path.relpath(data.resolve(), file.parent.resolve()))
        except ValueError:  # on Windows, there is no such path between two drives
            photo_folder = data.resolve()
        write_rows(rows, file.with_suffix(ROWS_SUFFIX))
        self.model_copy(update={"photo_folder": photo_folder.as_posix()}).write(file)

    def as_records(self) -> list[dict[str, Any]]:
        """A flat record for each figure: a score, a difference, a loss to noise or a floor."""
        return [
            {
                "kind": kind,
                "system": system,
                "minus": minus,
                "noise": each.noise.kind if each.noise else NO_NOISE,
                "severity": each.noise.severity if each.noise else None,
                "group": each.group,
                "photos": each.photos,
                "score": name,
                **asdict(estimate),
            }
            for each in [*self.slices, *self.uncaptionable]
            for kind, system, minus, scores in [
                *(("score", system, None, scores) for system, scores in each.scores.items()),
                *(("difference", gap.system, gap.minus, gap.scores) for gap in each.differences),
                *(("loss", system, None, scores) for system, scores in each.losses.items()),
                ("declining", None, None, each.declining),
            ]
            for name, estimate in scores.items()
        ]


def check_task(task: str, asks_for_java: bool) -> None:
    """Refuse an unknown task, and METEOR or SPICE for answers."""
    if task not in get_args(Task):
        raise SettingError(f"There is no task {task!r}. Choose captions or questions.")
    if task == "questions" and asks_for_java:
        raise SettingError("METEOR and SPICE score captions, and not answers to questions.")


def noise_label(noise: Noise | None) -> str:
    """What tables call a noise."""
    if noise is None:
        return "no added noise"
    return (
        f"{noise.kind} noise" if noise.severity is None else f"{noise.kind} at {noise.severity:g}"
    )


def read_results(folder: Path) -> list[Results]:
    """Read every result file in a folder."""
    return list(map(Results.read, result_files(folder)))


def result_files(place: Path) -> list[Path]:
    """The file itself, or a folder's result files in name order, with 9 before 10."""
    if place.is_file():
        return [place]
    files = [file for file in place.glob("*.json") if not file.name.startswith(".")]
    files.sort(key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), file.name))
    if not files:
        raise QacapError(f"{place} has no result files. `qacap evaluate --output` writes them.")
    return files
