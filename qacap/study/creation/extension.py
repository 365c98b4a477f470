"""Adding photos to a running study, with its own protocol, settings, systems and noises."""

import hashlib
import logging
from collections.abc import Collection, Sequence
from typing import Any

from sqlite_utils import Database

from qacap.database.sqlite_file import SqliteFile
from qacap.errors import QacapError
from qacap.study.catalogue import Study, find_study
from qacap.study.creation.freeze import fingerprint_of_design, store_views
from qacap.study.creation.photos import PlannedPhoto, some_of, systems_of
from qacap.study.creation.request import MAX_VIEWS, StudyRequest, plan_photos
from qacap.study.design import CLEAN, Design
from qacap.study.management.control import log_change
from qacap.study.snapshot import read_records
from qacap.study.wording import counted, listed

log = logging.getLogger(__name__)


def plan_extension(
    database: SqliteFile, name: str, **sources: Any
) -> tuple[StudyRequest, list[PlannedPhoto]]:
    """Check new photos for a study. `sources` are a `StudyRequest`'s images, models and tables."""
    records = read_records(database, name, with_answers=False)
    systems = [each.name for each in records.systems]
    request = StudyRequest(
        records.study.name,
        protocol=records.study.protocol,
        settings=records.study.settings,
        noises=list(dict.fromkeys(v.condition for v in records.views if v.condition != CLEAN)),
        existing_files={photo.file for photo in records.photos},
        existing_systems=systems,
        **sources,
    )
    photos = plan_photos(request)
    _check_systems(systems, {*request.systems, *systems_of(photos)})
    if (views := len(records.views) + sum(len(each.captions) for each in photos)) > MAX_VIEWS:
        raise QacapError(
            f"That makes {views:,} photos, counting each noise, and the limit is {MAX_VIEWS:,}."
        )
    return request, photos


def extend(database: SqliteFile, design: Design) -> Study:
    """Store all of the new photos, or none. Raters get them next, since nobody has rated them."""
    with database.writing() as db:
        study = find_study(db, design.name)
        _check_photos(db, study, design)
        store_views(db, study.id, design, _system_ids(db, study, design))
        both = study.fingerprint + fingerprint_of_design(design)
        query = "update studies set fingerprint = ? where id = ?"
        db.execute(query, [hashlib.sha256(both.encode()).hexdigest(), study.id])
        added = counted(len({view.file for view in design.views}), "photo")
        log_change(db, study, "photos", f"added {added}")
        return find_study(db, design.name)


def _check_systems(known: Sequence[str], given: Collection[str]) -> None:
    if set(given) != set(known):
        raise QacapError(
            f"New photos need captions by the study's own systems, {listed(known)}, and these have "
            f"captions by {listed(sorted(given))}. To compare other systems, create another study."
        )


def _check_photos(db: Database, study: Study, design: Design) -> None:
    query = "select file, hash from study_photos where study_id = ?"
    existing = dict(db.execute(query, [study.id]).fetchall())
    new = {view.file: view.photo_hash for view in design.views}
    # As when the same command was started twice.
    if twice := sorted(new.keys() & existing.keys()):
        raise QacapError(f"The study already has {some_of(twice)}.")
    pixels = set(existing.values())
    if copies := [file for file, photo in new.items() if photo in pixels]:
        log.warning("Copies of the study's photos, which count as new ones: %s.", some_of(copies))


def _system_ids(db: Database, study: Study, design: Design) -> dict[str, int]:
    query = "select id, name, fingerprint from systems where study_id = ? order by id"
    ids = {}
    for key, name, fingerprint in db.execute(query, [study.id]).fetchall():
        if fingerprint and design.fingerprints.get(name, fingerprint) != fingerprint:
            raise QacapError(f"The model {name} has changed since the study was created.")
        ids[name] = key
    return ids
