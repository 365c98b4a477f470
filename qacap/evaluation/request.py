"""One call of `qacap evaluate` or `qacap.evaluate`: checked first, then run and saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from qacap.errors import SettingError
from qacap.evaluation.photo_set import choose_split
from qacap.evaluation.results import Results
from qacap.evaluation.rows import NO_NOISE, PhotoRow
from qacap.evaluation.saving import save_results, write_submission, write_tables
from qacap.files import short_hash
from qacap.models.external.file import caption_files_of
from qacap.models.loading import Model, parse_models
from qacap.photos.noise import Noise

# The costly parts of an evaluation, which a user can go without.
OPTIONAL_PARTS = ("confidence", "match", "reading")


@dataclass(frozen=True)
class EvaluationOutcome:
    """An evaluation's scores and rows, and the result file if one was written."""

    results: Results
    rows: list[PhotoRow]
    file: Path | None


@dataclass(frozen=True, kw_only=True)
class EvaluationRequest:
    """The options of `qacap evaluate`."""

    models: Sequence[Model]
    data: Path
    split: str | None
    kinds: Sequence[str]
    severities: Sequence[float]
    seed: int
    limit: int | None
    prompt: str | None
    without: Sequence[str]
    meteor: bool
    spice: bool
    cache: bool
    output: Path | None
    submission: Path | None

    def run(self) -> EvaluationOutcome:
        """Refuse a wrong call before any slow work, then evaluate and write the files asked for."""
        models, noises = list(dict.fromkeys(parse_models(self.models, self.prompt))), self._noises()
        self._check(len(models), len(noises))
        split = choose_split(self.data, self.split, caption_files_of(models), bool(self.submission))
        for folder in filter(None, [self.output, self.submission and self.submission.parent]):
            folder.mkdir(parents=True, exist_ok=True)

        from qacap.evaluation.evaluate import Evaluation

        evaluation = Evaluation(
            self.data,
            split,
            noises,
            self.limit,
            self.meteor,
            self.spice,
            log_folder=self.output / "captions" if self.output and self.cache else None,
            confidences="confidence" not in self.without,
            photo_match="match" not in self.without,
            reading="reading" not in self.without,
            every_photo=bool(self.submission),
            shared_cache=self.cache,
        )
        results, rows = evaluation.run_with_rows({model.name: [model] for model in models})
        if self.submission:
            write_submission(evaluation.listed_photos(models), rows, self.data, self.submission)
        if not self.output:
            return EvaluationOutcome(results, rows, None)
        asked = f"{results.systems} {results.signature} {dict.fromkeys(noises)}"
        asked += f" {self.meteor} {self.spice}"
        file = self.output / f"{results.data}-{split}-{short_hash(asked)}.json"
        save_results(results, rows, self.data, file)
        write_tables(results, file.with_suffix(".tables"))
        return EvaluationOutcome(results, rows, file)

    def _noises(self) -> list[Noise | None]:
        kinds = [kind.lower() for kind in self.kinds] or [NO_NOISE]
        if self.severities and set(kinds) == {NO_NOISE}:
            raise SettingError("--severity needs --noise.")
        noises = (
            None if kind == NO_NOISE else Noise(kind, severity, self.seed)
            for kind in kinds
            for severity in self.severities or (None,)
        )
        return list(dict.fromkeys(noises))

    def _check(self, models: int, noises: int) -> None:
        if not models:
            raise SettingError("Give at least one model.")
        if self.limit is not None and self.limit < 1:
            raise SettingError("The limit must be at least 1.")
        if unknown := set(self.without) - set(OPTIONAL_PARTS):
            parts = ", ".join(OPTIONAL_PARTS)
            raise SettingError(
                f"An evaluation cannot go without {min(unknown)!r}. Choose from {parts}."
            )
        if self.submission and (models > 1 or noises > 1 or self.limit):
            raise SettingError(
                "A submission has one caption for every photo of a split. Give one model, at most "
                "one noise, and no limit."
            )
