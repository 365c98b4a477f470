"""Evaluating several systems on one set of photos: make a row for each caption, then score them."""

import json
import logging
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import cast

from tqdm import tqdm

from qacap.caption import UNANSWERABLE
from qacap.engine import Engine, Request, System
from qacap.errors import PhotoError, QacapError, SettingError
from qacap.evaluation.findings import assess
from qacap.evaluation.photo_set import EvaluatedPhoto, PhotoSet, SplitChoice, choose_split
from qacap.evaluation.report import write_tables
from qacap.evaluation.reproduction import write_record
from qacap.evaluation.results import OPTIONAL_PARTS, Results, Run, Task, check_task
from qacap.evaluation.rows import NO_NOISE, PhotoRow, storable
from qacap.evaluation.seen_photos import SeenPhotos, trained_on_note
from qacap.evaluation.slices import ScoredRows
from qacap.evidence.gathering import printed_lines
from qacap.files import short_hash, write_atomically
from qacap.metrics import java
from qacap.metrics.responses import length_warning
from qacap.models.cache import View, runtime_name
from qacap.models.external.file import NOT_IN_FILE, FileCaptioner, caption_files_of
from qacap.models.loading import Model, for_questions, parse_models
from qacap.models.naming import FILE, NamedModel
from qacap.photos.noise import Noise, is_own_noise

_NO_REFERENCES = (
    "These photos have no reference captions, so there is no CIDEr and no count of invented "
    "objects. A captions.csv with the columns image and caption would give them."
)
_NO_ANSWERS = "People's answers to these questions are not given, so there is no accuracy."
_NEVER_DECLINES = (
    "Without verdicts, qacap's own models never decline. These are the figures of their best "
    "guesses, and not of what a user is told."
)
_NOT_READ = "The photos were not read, so a user's confidences and verdicts can differ from these."

# Each system's name, with one model or with one recipe's seeds.
Systems = Mapping[str, Sequence[Model]]
_RequestMaker = Callable[[EvaluatedPhoto, Noise | None], Request]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """Which photos to evaluate on, under which noises, and which of the costly scores to add."""

    data: Path
    split: SplitChoice
    noises: Sequence[Noise | None] = (None,)
    limit: int | None = None
    meteor: bool = False
    spice: bool = False
    log_folder: Path | None = None
    skip: int = 0  # leading photos on which settings were chosen
    confidences: bool = True  # whether to give verdicts, and measure how far they can be trusted
    photo_match: bool = False
    reading: bool | None = None  # by default, the photos are read if verdicts are given
    every_photo: bool = False  # whether to caption photos that cannot be scored, for a submission
    cache: bool = True
    task: Task = "captions"

    def run(self, systems: Systems) -> Results:
        return self.run_with_rows(systems)[0]

    def run_with_rows(self, systems: Systems) -> tuple[Results, list[PhotoRow]]:
        """The scores, and a row for each photo, noise and model."""
        java.require(meteor=self.meteor, spice=self.spice)
        models = {str(model): model for runs in systems.values() for model in runs}
        if self.task == "questions":
            models = {name: for_questions(model) for name, model in models.items()}
        photos = self.listed_photos(list(models.values()))
        engine = Engine(
            models.values(),
            cache=self.cache,
            log_folder=self.log_folder,
            until="verdict" if self.confidences else "caption",
            read=self._reads,
        )
        files = [cast(FileCaptioner, s.unchecked) for s in engine.systems if s.model.prefix == FILE]
        request_for = self._requests(photos, list(models.values()))
        for file, noise in product(files, self.noises):
            _refuse_file_of_other_photos(file, [request_for(photo, noise) for photo in photos])
        loaded = dict(zip(models, engine.systems, strict=True))
        runs = {
            name: _by_shown_name([loaded[str(m)] for m in own]) for name, own in systems.items()
        }
        rows, unreadable = self._rows(engine, runs, photos, request_for)
        if not rows:
            raise QacapError(f"None of the {len(photos)} photos could be read.")
        for system, writer in zip(engine.systems, engine.writers, strict=True):
            if cached := writer.counts["cached"]:
                total = writer.counts.total()
                log.info("%s: %d of %d captions come from the cache.", system.name, cached, total)

        warnings = list(_warnings(rows)) + [_NOT_READ] * (self.confidences and not self._reads)
        if self.task == "questions" and not self.confidences:
            warnings += [_NEVER_DECLINES] * any(writer.is_trained for writer in engine.writers)
        for warning in warnings:
            log.warning("Warning: %s", warning)
        warnings += dict.fromkeys(each for file in files for each in file.warnings)  # said before
        if note := _trained_on_note(rows):
            log.warning("%s", note)
        scored, data = ScoredRows(rows, self.meteor, self.spice), self.data.resolve().name
        results = Results(
            task=self.task,
            title=f"{', '.join(systems)} on {data}" + ", questions" * (self.task == "questions"),
            note=note,
            data=data,
            split=self.split,
            runtime=runtime_name(),
            systems={
                name: [Run(model=shown, hash=system.fingerprint) for shown, system in own.items()]
                for name, own in runs.items()
            },
            unreadable=sorted(storable(path.name) for path in unreadable),
            warnings=warnings,
            **scored.figures(),
        )
        return results, scored.rows()

    def listed_photos(self, models: Sequence[Model]) -> list[EvaluatedPhoto]:
        """The photos that a run captions, readable or not."""
        return self._photo_set(models).read(self.limit, self.skip, self.every_photo)

    def _photo_set(self, models: Sequence[Model]) -> PhotoSet:
        return PhotoSet(self.data, self.split, caption_files_of(models), self.task)

    @property
    def _reads(self) -> bool:
        return self.confidences if self.reading is None else self.reading

    def _requests(self, photos: Sequence[EvaluatedPhoto], models: Sequence[Model]) -> _RequestMaker:
        # A file of captions may have its own name for a data set's folder of photos.
        folders = {photo.path.parent for photo in photos}
        is_plain = self._photo_set(models).is_plain
        top = folders.pop() if len(folders) == 1 and not is_plain else self.data
        return lambda photo, noise: Request(
            photo.path, noise, photo.context, photo.image_id, top, photo.question
        )

    def _rows(
        self,
        engine: Engine,
        runs: Mapping[str, Mapping[str, System]],
        photos: Sequence[EvaluatedPhoto],
        request_for: _RequestMaker,
    ) -> tuple[list[PhotoRow], set[Path]]:
        """The rows of the readable photos, by photo and then by noise, and the other photos."""
        seen = SeenPhotos([photo.path for photo in photos], self.cache)
        trained_on = {system: seen.trained_on(system) for system in engine.systems}
        fitted_on = {
            system: seen.fitted_on(calibration, self.data.resolve().name, self.split)
            for system in engine.systems
            if self.confidences and (calibration := system.check.calibration)
        }
        asked = [(photo, noise) for photo in photos for noise in self.noises]
        outcomes = engine.run(request_for(*each) for each in asked)
        rows: dict[Path, list[PhotoRow]] = defaultdict(list)
        printed: dict[Path, list[str]] = {}
        unreadable: set[Path] = set()
        progress = tqdm(outcomes, self.task.title(), len(asked), unit="photo", delay=1)
        for (photo, noise), outcome in zip(asked, progress, strict=True):
            path = photo.path
            if isinstance(outcome, PhotoError):
                if path not in unreadable:
                    log.warning("%s: %s", path, outcome)
                unreadable.add(path)
                continue
            if self._reads and path not in printed:
                clean = View(path, cached=self.cache) if noise else outcome[0].view
                printed[path] = printed_lines(clean)
            of_system = {row.system: row for row in outcome}
            rows[path] += [
                assess(
                    of_system[system],
                    photo,
                    noise,
                    printed.get(path),
                    self.photo_match,
                    image=photo.name_in(self.data),
                    system=name,
                    model=shown,
                    trained_on=path in trained_on[system],
                    fitted_on=path in fitted_on.get(system, ()),
                )
                for name, own in runs.items()
                for shown, system in own.items()
            ]
        readable = (own for path, own in rows.items() if path not in unreadable)
        return [row for own in readable for row in own], unreadable


@dataclass(frozen=True)
class EvaluationOutcome:
    """An evaluation's scores and rows, and the result file if one was written."""

    results: Results
    rows: list[PhotoRow]
    file: Path | None


@dataclass(frozen=True, kw_only=True)
class EvaluationRequest:
    """The options of `qacap evaluate` and `qacap.evaluate`."""

    models: Sequence[Model]
    data: Path
    task: Task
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
        files = caption_files_of(models)
        split = choose_split(self.data, self.split, files, bool(self.submission), self.task)
        for folder in filter(None, [self.output, self.submission and self.submission.parent]):
            folder.mkdir(parents=True, exist_ok=True)
        evaluation = Evaluation(
            self.data,
            split,
            noises,
            self.limit,
            self.meteor,
            self.spice,
            log_folder=self.output / "captions" if self.output else None,
            confidences="confidence" not in self.without,
            photo_match="match" not in self.without,
            reading="reading" not in self.without,
            every_photo=bool(self.submission),
            cache=self.cache,
            task=self.task,
        )
        results, rows = evaluation.run_with_rows({model.name: [model] for model in models})
        if self.submission:
            _write_submission(evaluation.listed_photos(models), rows, self.data, self.submission)
        if not self.output:
            return EvaluationOutcome(results, rows, None)
        asked = f"{results.systems} {results.signature} {dict.fromkeys(noises)}"
        asked += f" {self.meteor} {self.spice}"
        file = self.output / f"{results.data}-{split}-{short_hash(asked)}.json"
        results.save(rows, self.data, file)
        write_tables(results, file.with_suffix(".tables"))
        command = self._command(models, split)
        write_record(
            file, rows, self.data, command, split=split, meteor=self.meteor, spice=self.spice
        )
        return EvaluationOutcome(results, rows, file)

    def _command(self, models: Sequence[NamedModel], split: str) -> str:
        """The command that does the same, even if the call came from Python."""
        named = [m.name if m.name == str(m.source) else f"{m.name}={m.source}" for m in models]
        options: dict[str, Sequence[object]] = {
            "model": named,
            "data": [self.data],
            "task": [self.task] * (self.task != "captions"),
            "split": [split],
            "noise": self.kinds,
            "severity": self.severities,
            "seed": [self.seed],
            "limit": [self.limit],
            "prompt": [self.prompt],
            "without": self.without,
            "submission": [self.submission],
            "output": [self.output],
        }
        words = [
            word
            for name, values in options.items()
            for value in values
            if value is not None
            for word in (f"--{name}", str(value))
        ]
        flags = ["--meteor"] * self.meteor + ["--spice"] * self.spice
        return shlex.join(["qacap", "evaluate", *words, *flags])

    def _noises(self) -> list[Noise | None]:
        kinds = [kind if is_own_noise(kind) else kind.lower() for kind in self.kinds] or [NO_NOISE]
        if self.severities and set(kinds) == {NO_NOISE}:
            raise SettingError("--severity needs --noise.")
        noises = (
            None if kind == NO_NOISE else Noise(kind, severity, self.seed)
            for kind in kinds
            for severity in self.severities or (None,)
        )
        return list(dict.fromkeys(noises))

    def _check(self, models: int, noises: int) -> None:
        check_task(self.task, self.meteor or self.spice)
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
                "A submission has one entry for every photo of a split. Give one model, at most "
                "one noise, and no limit."
            )


def _by_shown_name(seeds: Sequence[System]) -> dict[str, System]:
    """Without the folders above a checkpoint, unless only they tell its seeds apart."""
    short = {each.name if each.model.prefix else Path(each.name).name: each for each in seeds}
    return short if len(short) == len(seeds) else {each.name: each for each in seeds}


def _refuse_file_of_other_photos(file: FileCaptioner, requests: Sequence[Request]) -> None:
    # Every photo is looked up, so that a name which fits two is refused now.
    if not [request for request in requests if file.look_up(request)]:
        raise QacapError(
            f"{file.name} has no {file.read.noun} for any of the {len(requests):,} photos, such "
            f"as {cast(Path, requests[0].photo).name}. Is it for other photos"
            + " or questions" * file.read.has_answers
            + "?"
        )


def _warnings(rows: Sequence[PhotoRow]) -> Iterator[str]:
    """Reasons to doubt the figures, which are printed and kept with the results."""
    runs: dict[tuple[str, str], list[PhotoRow]] = defaultdict(list)
    noun = "answer" if rows[0].question else "caption"
    for row in rows:
        runs[row.system, row.model].append(row)
    for (_, model), own in runs.items():
        if missing := [row for row in own if row.notice == NOT_IN_FILE.notice]:
            noise = missing[0].added_noise
            lacking, photos = (sum(r.added_noise == noise for r in each) for each in (missing, own))
            which = f"photos under {noise.kind} noise" if noise else "photos"
            yield (
                f"{model} has no {noun} for {lacking:,} of the {photos:,} {which}, such as "
                f"{Path(missing[0].image).name}. Each counts as no answer."
            )
        if scored := [row for row in own if row.references]:
            texts, references = [row.caption for row in scored], [row.references for row in scored]
            yield from filter(None, [length_warning(model, texts, references, noun)])
        if fitted := {row.image for row in scored if row.fitted_on}:
            yield (
                f"The calibration of {model} was fitted on {len(fitted):,} of these photos. They "
                "are left out of the figures on how far its confidence can be trusted."
            )
    if not any(row.references for row in rows):
        yield _NO_ANSWERS if rows[0].question else _NO_REFERENCES


def _trained_on_note(rows: Sequence[PhotoRow]) -> str:
    scored = [row for row in rows if row.references] or rows
    trained_on: dict[str, set[str]] = defaultdict(set)
    for row in scored:
        if row.trained_on:
            trained_on[row.model].add(row.image)
    return trained_on_note(trained_on, len({row.image for row in scored}))


def _write_submission(
    photos: Sequence[EvaluatedPhoto], rows: Sequence[PhotoRow], data: Path, file: Path
) -> None:
    """Write one system's captions as COCO results, or its answers as VizWiz-VQA takes them.

    An unreadable photo gets an empty caption, or is declined.
    """
    captions = {(row.image, row.question): row.caption for row in rows}
    entries = [
        {"image": photo.path.name, "answer": captions.get((name, photo.question)) or UNANSWERABLE}
        if photo.question
        else {
            "image_id": name if photo.image_id is None else photo.image_id,
            "caption": captions.get((name, ""), ""),
        }
        for photo in sorted(photos, key=lambda each: each.path)
        for name in [photo.name_in(data)]
    ]
    write_atomically(file, (json.dumps(entries, indent=1) + "\n").encode())
