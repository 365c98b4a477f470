"""Blinded rating studies, from a plan to a report: what `qacap study` does, for Python.

The names in `__all__` are the whole public interface. Each imports what it needs when it is called.
"""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qacap.database import DEFAULT_FILE
from qacap.errors import SettingError

if TYPE_CHECKING:
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.planning import Plan
    from qacap.study.reporting.study_report import Report

__all__ = ["create", "export", "judge", "plan", "report", "simulate"]

_Path = str | os.PathLike[str]
Progress = Callable[[str, int, int], object]
"""Told the stage, how many are done, and of how many."""


def unwatched(stage: str, done: int, total: int) -> None:
    """The progress of work that nobody is watching."""


def plan(
    protocol: _Path | None = None,
    *,
    pilot: str | None = None,
    db: _Path = DEFAULT_FILE,
    **known: Any,
) -> "Plan":
    """Size a study. `known` holds the command's options, such as `win_rate=0.6`."""
    from qacap.study.planning import PlanRequest, plan_study
    from qacap.study.snapshot import read_records

    request = PlanRequest.parse(known, "Not planned")
    return plan_study(request, protocol, read_records(_open(db), pilot) if pilot else None)


def create(
    name: str,
    images: _Path,
    *,
    models: str | Sequence[str] = (),
    captions: _Path | Sequence[_Path] = (),
    protocol: _Path = "pairwise",
    task: str = "captions",
    noises: str | Sequence[str] = (),
    contexts: _Path | None = None,
    split: str | None = None,
    db: _Path = DEFAULT_FILE,
    progress: Progress = unwatched,
    **options: Any,
) -> str:
    """Freeze photos and their captions or answers as a study, and say what it holds.

    `options` are the command's other ones, such as `raters_per_item=5`.
    """
    from qacap.data import parse_split
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.creation.build import Build
    from qacap.study.creation.freeze import freeze, refuse_taken_name
    from qacap.study.creation.request import StudyRequest, plan_photos
    from qacap.study.design import StudySettings
    from qacap.study.management.participation import describe_size
    from qacap.study.protocol import read_protocol

    of_sources = ("prompt", "cache", "without_context", "limit")
    sources = {key: options.pop(key) for key in of_sources if key in options}
    request = StudyRequest(
        name,
        Path(images),
        read_protocol(protocol, task),
        StudySettings.parse(options, "Not created"),
        models=_several(models),
        captions=list(map(Path, _several(captions))),
        noises=_several(noises),
        contexts=Path(contexts) if contexts else None,
        split=parse_split(split) if split else None,
        **sources,
    )
    photos = plan_photos(request)
    if SqliteFile.exists(Path(db)):
        with SqliteFile.for_command(Path(db)).reading() as existing:
            refuse_taken_name(existing, name)
    with Build(request, photos, progress).design() as design:
        database = SqliteFile.for_command(Path(db))
        created = freeze(database, design)
    return f"Created {name} in {database.kept_in}. {describe_size(database, created)}"


def simulate(
    name: str,
    raters: int,
    *,
    output: _Path | None = None,
    force: bool = False,
    db: _Path = DEFAULT_FILE,
    **truth: Any,
) -> "Report":
    """Report on a copy of a study that simulated raters went through. `output` gets its rows."""
    from qacap.study.exports.sources import records_export
    from qacap.study.reporting.study_report import build_report
    from qacap.study.simulation import Rehearsal, rehearse
    from qacap.study.snapshot import read_materials

    rehearsal = Rehearsal.parse({"raters": raters, **truth}, "Not simulated")
    records = rehearse(read_materials(_open(db), name), rehearsal)
    if output:
        records_export(records).write(Path(output), force)
    return build_report(records)


def judge(
    name: str,
    model: str,
    *,
    limit: int | None = None,
    db: _Path = DEFAULT_FILE,
    progress: Progress = unwatched,
) -> str:
    """Have an `api:` model answer a study's questions, and say how many items it answered."""
    from qacap.study.judging import judge_study

    return judge_study(_open(db, read_only=False), name, model, limit, progress)


def report(
    name: str,
    *,
    scores: _Path | None = None,
    photo_match: bool = False,
    db: _Path = DEFAULT_FILE,
    progress: Progress = unwatched,
) -> "Report":
    """Work out a study's results. `scores` is a table of your own, to check against the raters."""
    from qacap.study.added_scores import add_photo_match
    from qacap.study.reporting.study_report import build_report
    from qacap.study.snapshot import read_records

    database = _open(db, read_only=not photo_match)
    if photo_match:
        add_photo_match(database, name, progress)
    return build_report(read_records(database, name), Path(scores) if scores else None)


def export(
    name: str,
    output: _Path | None = None,
    *,
    with_excluded: bool = False,
    systems: str | Sequence[str] = (),
    questions: str | Sequence[str] = (),
    groups: str | Sequence[str] = (),
    force: bool = False,
    db: _Path = DEFAULT_FILE,
) -> list[dict[str, Any]]:
    """Return a study's rows, which `pandas.DataFrame` takes, and write any `output`.

    `systems`, `questions` and `groups` choose what a LaTeX table or a PDF or SVG figure shows.
    """
    from qacap.study.exports.for_paper import Selection
    from qacap.study.exports.formats import PAPER_SUFFIXES
    from qacap.study.exports.sources import study_export

    chosen = Selection(*map(_several, (systems, questions, groups)))
    if (systems or questions or groups) and Path(output or "").suffix.lower() not in PAPER_SUFFIXES:
        raise SettingError(
            "Choose systems, questions or groups only for a .tex, .pdf or .svg file."
        )
    exported = study_export(_open(db), name, with_excluded, chosen)
    if output:
        exported.write(Path(output), force)
    return list(exported.records())


def _open(db: _Path, read_only: bool = True) -> "SqliteFile":
    from qacap.database.sqlite_file import SqliteFile

    return SqliteFile.existing(Path(db), read_only)


def _several(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)
