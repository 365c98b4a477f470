"""The compare and alt text pages' judgements, which are not blinded."""

import hashlib
import io
from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from PIL import Image

from qacap.database.sqlite_file import SqliteFile, timestamp
from qacap.feedback.judgement import JudgedCaptions, Judgement

PhotoKeeper = Literal["this judgement", "this rater", "another rater", "nobody"]

_PAIR = ("model_a_hash", "model_b_hash")
# A severity or seed that changes no pixel does not make another screen.
_SCREEN = (
    "photo_hash",
    "view_hash",
    "context",
    "caption_a",
    "caption_b",
    "noise_requested",
    *_PAIR,
)
_SAME_PAIR = " and ".join(f"{column} = :{column}" for column in _PAIR)
_SAME_ANSWER = " and ".join(f"{column} is :{column}" for column in ("rater", *_SCREEN))
_TALLY = f"select preference, count(*) from judgements where {_SAME_PAIR} group by 1"
_KEEPERS = "select distinct rater from judgements where photo_hash = :photo_hash and photo_kept"
_ERASE_UNLESS_KEPT = f"delete from photos where hash = :photo_hash and not exists ({_KEEPERS})"


@dataclass(frozen=True)
class SavedJudgement:
    """How things stand after a save. `tally` counts the pair's preferences over all photos."""

    replaced: bool
    photo_kept_for: PhotoKeeper
    tally: Counter[str]


class JudgementStore:
    """Keeps judgements, and keeps a photo for as long as any judgement asks for it."""

    def __init__(self, database: SqliteFile) -> None:
        self._database = database

    def save(
        self, item: JudgedCaptions, judgement: Judgement, kept_photo: Image.Image | None = None
    ) -> SavedJudgement:
        """Store a judgement, in place of this rater's earlier one of the very same screen."""
        row = item.columns | judgement.model_dump()
        row |= {"rater": _rater_hash(judgement.rater), "saved_at": timestamp()}
        row["photo_kept"] = kept_photo is not None
        png = None if kept_photo is None else _png(kept_photo)
        with self._database.reading() as db:
            withdraws = not png and db.table("photos").count_where("hash = :photo_hash", row)
        with self._database.erasing() if withdraws else self._database.writing() as db:
            earlier = db.execute(f"delete from judgements where {_SAME_ANSWER}", row).rowcount
            db.table("judgements").insert(row)
            if png:
                db.table("photos").insert({"hash": item.photo_hash, "png": png}, ignore=True)
            db.execute(_ERASE_UNLESS_KEPT, row)
            keepers = {rater for (rater,) in db.execute(_KEEPERS, row)}
            tally = Counter(dict(db.execute(_TALLY, row).fetchall()))
        return SavedJudgement(earlier > 0, _keeper(row, keepers), tally)

    def withdraw_photos(self, rater: str) -> tuple[int, int]:
        """Take back a rater's consent. Count the photos erased, and those that others keep."""
        theirs, values = "rater = ? and photo_kept", [_rater_hash(rater)]
        with self._database.reading() as db:
            if not db.table("judgements").count_where(theirs, values):
                return 0, 0
        with self._database.erasing() as db:
            query = f"select distinct photo_hash from judgements where {theirs}"
            photos = list(db.query(query, values))
            db.execute(f"update judgements set photo_kept = 0 where {theirs}", values)
            erased = sum(db.execute(_ERASE_UNLESS_KEPT, photo).rowcount for photo in photos)
        return erased, len(photos) - erased


def _keeper(row: dict[str, Any], keepers: set[str]) -> PhotoKeeper:
    if row["photo_kept"]:
        return "this judgement"
    return "this rater" if row["rater"] in keepers else "another rater" if keepers else "nobody"


def _rater_hash(rater: str) -> str:
    return hashlib.sha256(rater.encode()).hexdigest()[:16]


def _png(photo: Image.Image) -> bytes:
    """Lossless, so that the kept photo has the stored hash and takes the same noise."""
    file = io.BytesIO()
    photo.save(file, "PNG", compress_level=1)
    return file.getvalue()
