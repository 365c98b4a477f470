"""From the explorer's selection to a rating study of the same photos, noise and captions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from qacap.caption import Caption
from qacap.database.sqlite_file import SqliteFile
from qacap.errors import SettingError
from qacap.evaluation.explorer import Case, CaseIndex, CaseQuery, ExploredResults, select
from qacap.study.creation.build import Build
from qacap.study.creation.freeze import freeze, refuse_taken_name
from qacap.study.creation.photos import PlannedPhoto
from qacap.study.creation.request import StudyRequest
from qacap.study.design import CLEAN, StudySettings, check_name
from qacap.study.protocol import read_protocol, shipped_protocols
from qacap.ui.shell.plain import whole_number

MAX_CASES = 500


def create_study(
    database: SqliteFile, run: ExploredResults, index: CaseIndex, form: Mapping[str, str]
) -> None:
    """Store a study of the first cases, with the name, size and protocol that the form gives."""
    name, size = form.get("name", "").strip(), whole_number(form.get("size", "").strip())
    check_name(name)
    with database.reading() as db:
        refuse_taken_name(db, name)
    query = CaseQuery.parse(form, index)
    if not (cases := [each.case for each in select(index, query)]):
        raise SettingError("The selection has no photos.")
    if not 1 <= size <= MAX_CASES:
        raise SettingError(f"Take from 1 to {MAX_CASES} photos.")
    # On the command line a protocol may be a path, which a form must not be able to name.
    if form.get("protocol") not in shipped_protocols():
        raise SettingError("Choose the protocol from the list.")
    protocol, cases = read_protocol(form["protocol"]), cases[:size]
    if protocol.compares_pairs and any(len(case.captions) < 2 for case in cases):
        raise SettingError("This protocol compares captions, and the evaluation has one system.")
    rated = query.systems_to_rate(index, protocol.compares_pairs)

    request = StudyRequest(name, run.photo_folder, protocol, _settings(cases))
    weights = {
        name: runs[0].hash
        for name, runs in run.results.systems.items()
        if len(runs) == 1 and name in rated
    }
    with Build(request, _planned(cases, rated)).design() as design:
        freeze(database, replace(design, fingerprints=weights))


def _settings(cases: Sequence[Case]) -> StudySettings:
    drawn = {(case.noise.severity, case.noise.seed) for case in cases if case.noise}
    if len(drawn) > 1:
        raise SettingError(
            "A study has one severity, and these photos have several. Choose one noise."
        )
    severity, seed = drawn.pop() if drawn else (None, 0)
    return StudySettings(severity=severity, seed=seed)


def _planned(cases: Sequence[Case], systems: Sequence[str]) -> list[PlannedPhoto]:
    photos: dict[str, PlannedPhoto] = {}
    for case in cases:
        row = case.first_row
        planned = PlannedPhoto(case.image, context=row.context, references=list(row.references))
        photos.setdefault(case.image, planned).captions[
            case.noise.kind if case.noise else CLEAN
        ] = {
            system: Caption(each.row.caption, each.row.confidence)
            for system, each in case.captions.items()
            if system in systems
        }
    return list(photos.values())
