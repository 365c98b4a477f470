"""The compare and alt text pages' judgements, which are not blinded."""

import hashlib
import io
from collections import Counter
from typing import Any

from PIL import Image

from qacap.database.sqlite_file import SqliteFile, timestamp
from qacap.feedback.judgement import JudgedCaptions, Judgement

_SAME_PAIR = "model_a_hash = :model_a_hash and model_b_hash = :model_b_hash"
_SAME_VIEW = "photo_hash = :photo_hash and view_hash = :view_hash and context = :context"
_SAME_ANSWER = f"{_SAME_PAIR} and {_SAME_VIEW} and rater = :rater"


class JudgementStore:
    def __init__(self, database: SqliteFile) -> None:
        self._database = database

    def save(
        self, item: JudgedCaptions, judgement: Judgement, kept_photo: Image.Image | None = None
    ) -> bool:
        """Store a judgement, and return whether it replaced this rater's earlier one."""
        row = _item_columns(item) | judgement.model_dump()
        row["rater"] = hashlib.sha256(judgement.rater.encode()).hexdigest()[:16]
        row["saved_at"] = timestamp()
        row["photo_kept"] = kept_photo is not None
        png = None if kept_photo is None else _png(kept_photo)
        with self._database.reading() as db:
            withdraws = not png and db.table("photos").count_where("hash = :photo_hash", row)
        with self._database.erasing() if withdraws else self._database.writing() as db:
            earlier = db.execute(f"delete from judgements where {_SAME_ANSWER}", row).rowcount
            db.table("judgements").insert(row)
            if png:
                db.table("photos").insert({"hash": item.photo_hash, "png": png}, ignore=True)
            db.table("photos").delete_where(
                "hash = :photo_hash and not exists "
                "(select 1 from judgements where photo_hash = :photo_hash and photo_kept)",
                row,
            )
        return earlier > 0

    def tally(self, item: JudgedCaptions) -> Counter[str]:
        """Preferences so far, over all photos, for the pair of models in `item`."""
        query = f"select preference, count(*) from judgements where {_SAME_PAIR} group by 1"
        with self._database.reading() as db:
            return Counter(dict(db.execute(query, _item_columns(item)).fetchall()))


def _item_columns(item: JudgedCaptions) -> dict[str, Any]:
    columns: dict[str, Any] = {
        "photo_hash": item.photo_hash,
        "view_hash": item.comparison.view_hash,
        "context": item.comparison.context,
        "noise_requested": item.noise and item.noise.kind,
        "seed": item.noise and item.noise.seed,
        "noise": item.distortion and item.distortion.kind,
        "severity": item.distortion and item.distortion.severity,
    }
    for side, answer in zip("ab", item.comparison.answers, strict=True):
        columns[f"model_{side}"] = answer.model
        columns[f"model_{side}_hash"] = answer.fingerprint
        columns[f"caption_{side}"] = answer.caption.text
        columns[f"confidence_{side}"] = answer.caption.confidence
    return columns


def _png(photo: Image.Image) -> bytes:
    """Lossless, so that the kept photo has the stored hash and takes the same noise."""
    file = io.BytesIO()
    photo.save(file, "PNG", compress_level=1)
    return file.getvalue()
