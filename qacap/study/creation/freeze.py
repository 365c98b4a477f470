"""Storing a design as a study or as more of one, so that rating needs no model and no folder."""

import hashlib
import json
import logging
import random
import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from sqlite_utils import Database

from qacap.caption import Caption
from qacap.database.sqlite_file import SqliteFile, timestamp
from qacap.errors import QacapError
from qacap.study.catalogue import Study, find_study
from qacap.study.creation.photos import some_of
from qacap.study.design import Design, DraftView
from qacap.study.management.control import log_change
from qacap.study.protocol import GROUPS
from qacap.study.rating.fields import has_something_to_ask
from qacap.study.wording import counted
from qacap.version import VERSION

log = logging.getLogger(__name__)


class NameTakenError(QacapError):
    """A study is never overwritten."""


@dataclass(frozen=True)
class _Item:
    photo_id: int
    view_id: int
    systems: tuple[str, ...]
    caption_ids: tuple[int, ...]
    texts: frozenset[str]

    @property
    def identical(self) -> bool:
        return len(self.texts) < len(self.systems)


def refuse_taken_name(db: Database, name: str) -> None:
    """Called before the slow work too, so that a taken name wastes no time."""
    if db.table("studies").count_where("name = ?", [name]):
        raise NameTakenError(f"There is already a study named {name}. Choose another name.")


def freeze(database: SqliteFile, design: Design) -> Study:
    """Store the whole study, or nothing."""
    # Raters wait while the database is written, so all else is done first.
    blinded, fingerprint = design.blinded(), _fingerprint(design)
    with database.writing() as db:
        refuse_taken_name(db, design.name)
        study_id = _insert(
            db,
            "studies",
            name=design.name,
            created_at=timestamp(),
            qacap_version=VERSION,
            fingerprint=fingerprint,
            protocol=design.protocol.model_dump_json(),
            settings=design.settings.model_dump_json(),
            most_items=0,
            salt=secrets.token_hex(16),
        )
        system_ids = {
            name: _insert(
                db,
                "systems",
                study_id=study_id,
                name=name,
                fingerprint=design.fingerprints.get(name),
            )
            for name in design.systems
        }
        _store_items(db, study_id, design, _insert_views(db, study_id, design, blinded, system_ids))
        return find_study(db, design.name)


def extend(database: SqliteFile, design: Design) -> Study:
    """Store all of the new photos, or none. Raters get them next, since nobody has rated them."""
    blinded, fingerprint = design.blinded(), _fingerprint(design)
    with database.writing() as db:
        study = find_study(db, design.name)
        _check_photos(db, study, design)
        system_ids = _system_ids(db, study, design)
        _store_items(db, study.id, design, _insert_views(db, study.id, design, blinded, system_ids))
        both = study.fingerprint + fingerprint
        query = "update studies set fingerprint = ? where id = ?"
        db.execute(query, [hashlib.sha256(both.encode()).hexdigest(), study.id])
        added = counted(len({view.file for view in design.views}), "photo")
        log_change(db, study, "photos", f"added {added}")
        return find_study(db, design.name)


def _store_items(db: Database, study_id: int, design: Design, items: Sequence[_Item]) -> None:
    _insert_items(db, study_id, design, items)
    (most,) = db.execute(
        # A rater meets each photo under one condition only.
        """select ifnull(sum(fullest), 0) from (
            select max(asked) as fullest from (
                select photo_id, count(distinct item_id) as asked
                from coverage join items on items.id = item_id join views on views.id = view_id
                where coverage.study_id = ? group by view_id
            ) group by photo_id
        )""",
        [study_id],
    ).fetchone()
    most = min(most, design.settings.items_per_rater or most)
    db.execute("update studies set most_items = ? where id = ?", [most, study_id])


def _insert_views(
    db: Database,
    study_id: int,
    design: Design,
    blinded: Sequence[Mapping[str, str]],
    system_ids: Mapping[str, int],
) -> list[_Item]:
    """Store the photos and captions, and return the items. Pairs follow the systems' order."""
    photo_ids: dict[str, int] = {}
    items = []
    for view, shown in zip(design.views, blinded, strict=True):
        if view.file not in photo_ids:
            photo_ids[view.file] = _insert(
                db,
                "study_photos",
                study_id=study_id,
                file=view.file,
                hash=view.photo_hash,
                context=view.context,
                question=view.question,
                right_answer=view.right_answer,
                reference_captions=json.dumps(list(view.references), ensure_ascii=False),
            )
        photo_id = photo_ids[view.file]
        view_id = _insert_view(db, photo_id, view)
        caption_ids = {
            name: _insert(
                db,
                "captions",
                view_id=view_id,
                system_id=system_id,
                text=view.captions[name].text,
                shown=shown[name],
                confidence=view.captions[name].confidence,
                raw_confidence=_raw_confidence(view.captions[name]),
                photo_match=view.photo_matches.get(name),
            )
            for name, system_id in system_ids.items()
            if name in shown
        }
        for names in combinations(caption_ids, 2 if design.protocol.compares_pairs else 1):
            texts = frozenset(shown[name] for name in names)
            ids = tuple(caption_ids[name] for name in names)
            items.append(_Item(photo_id, view_id, names, ids, texts))
    return items


def _raw_confidence(caption: Caption) -> float | None:
    return caption.raw_confidence if caption.is_calibrated else caption.confidence


def _insert_view(db: Database, photo_id: int, view: DraftView) -> int:
    view_id = _insert(
        db,
        "views",
        photo_id=photo_id,
        condition=view.condition,
        noise=view.distortion and view.distortion.kind,
        severity=view.distortion and view.distortion.severity,
        hash=view.view_hash,
    )
    _insert(db, "pictures", view_id=view_id, jpeg=view.picture.read_bytes())
    return view_id


def _insert_items(db: Database, study_id: int, design: Design, items: Sequence[_Item]) -> None:
    draw = random.Random(design.settings.seed)
    swapped = _half_of_each_pairing(items, draw)
    places = draw.sample(range(len(items)), len(items))
    for item, place in zip(items, places, strict=True):
        first, *second = item.caption_ids
        item_id = _insert(
            db,
            "items",
            study_id=study_id,
            view_id=item.view_id,
            caption_a=first,
            caption_b=second[0] if second else None,
            identical=item.identical,
            starts_swapped=item in swapped,
        )
        for group in GROUPS:
            if has_something_to_ask(design.protocol.questions_for(group), item.texts):
                _insert(
                    db,
                    "coverage",
                    item_id=item_id,
                    rater_group=group,
                    study_id=study_id,
                    place=place,
                )


def _half_of_each_pairing(items: Sequence[_Item], draw: random.Random) -> set[_Item]:
    """An item's raters take sides in turn. This evens out who goes first when the quota is odd."""
    pairings = defaultdict(list)
    for item in items:
        if len(item.systems) == 2 and not item.identical:
            pairings[item.systems].append(item)
    return {
        item
        for same in pairings.values()
        for item in draw.sample(same, (len(same) + draw.randrange(2)) // 2)
    }


def _fingerprint(design: Design) -> str:
    views = sorted(
        (
            view.view_hash,
            view.condition,
            view.context,
            view.question,
            view.right_answer,
            system,
            caption.text,
        )
        for view in design.views
        for system, caption in view.captions.items()
    )
    content = [design.protocol.model_dump(), design.settings.model_dump(), views]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _insert(db: Database, table: str, **row: Any) -> int:
    # sqlite-utils' own insert inspects the table for every row, while raters wait for the lock.
    query = f"insert into {table} ({', '.join(row)}) values ({', '.join('?' * len(row))})"
    return db.execute(query, list(row.values())).lastrowid or 0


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
