"""What visitors say of captions and answers on the compare, alt text and preview pages."""

import io
import json
import re
from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import groupby
from typing import Any, Literal

from PIL import Image
from pydantic import Field

from qacap.caption import Caption
from qacap.compare import CaptionComparison, ModelCaption
from qacap.database.sqlite_file import SqliteFile, timestamp
from qacap.files import short_hash
from qacap.language.claims import Claim, find_claims
from qacap.language.words import folded
from qacap.photos.noise import Distortion, Noise
from qacap.reading import Barcode, PhotoReading
from qacap.settings import Settings

MAX_TEXT_LENGTH = 5000
MASK = "[…]"
Preference = Literal["a", "b", "tie", "both_bad"]
PhotoKeeper = Literal["this judgement", "this rater", "another rater", "nobody"]

_LINKING_WORDS = {"the", "and", "with", "for", "that", "this", "from", "are"}
_PAIR = ("model_a_hash", "model_b_hash")
# A severity or seed that changes no pixel does not make another screen.
_SCREEN = ("photo_hash", "view_hash", "context", "question_key", "noise_requested", *_PAIR)
_SAME_PAIR = " and ".join(f"{column} = :{column}" for column in _PAIR)
_SAME_ANSWER = " and ".join(
    [f"{column} is :{column}" for column in ("rater", *_SCREEN)]
    + [f"caption_{side} in (:caption_{side}, :masked_{side})" for side in "ab"]
)
_TALLY = f"""select preference, count(*) from judgements
    where {_SAME_PAIR} and (question = '') = (:question = '') group by 1"""
_KEEPERS = "select distinct rater from judgements where photo_hash = :photo_hash and photo_kept"
_ERASE_UNLESS_KEPT = f"delete from photos where hash = :photo_hash and not exists ({_KEEPERS})"


@dataclass(frozen=True)
class JudgedCaptions:
    """What was judged: a photo, the noise added to it, and what two models then said."""

    photo_hash: str
    noise: Noise | None
    distortion: Distortion | None
    comparison: CaptionComparison

    @property
    def columns(self) -> dict[str, Any]:
        """All of it, as the `judgements` table holds it."""
        columns: dict[str, Any] = {
            "photo_hash": self.photo_hash,
            "view_hash": self.comparison.view_hash,
            "context": self.comparison.context,
            "question": self.comparison.question,
            "noise_requested": self.noise and self.noise.kind,
            "seed": self.noise and self.noise.seed,
            "noise": self.distortion and self.distortion.kind,
            "severity": self.distortion and self.distortion.severity,
        }
        for side, answer in zip("ab", self.comparison.answers, strict=True):
            columns[f"model_{side}"] = answer.model
            columns[f"model_{side}_hash"] = answer.fingerprint
            columns[f"caption_{side}"] = answer.caption.text
            columns[f"confidence_{side}"] = answer.caption.confidence
        return columns

    @property
    def id(self) -> str:
        """Changes whenever anything does that a page shows, where confidence is in percent."""
        shown = (round(v, 2) if isinstance(v, float) else v for v in self.columns.values())
        return short_hash(repr(list(shown)))


class Judgement(Settings):
    """A visitor's answers about two captions."""

    rater: str = Field(min_length=1, max_length=200)
    preference: Preference
    harmful_a: bool = False
    harmful_b: bool = False
    corrected_caption: str = Field("", max_length=MAX_TEXT_LENGTH)
    note: str = Field("", max_length=MAX_TEXT_LENGTH)


class Feedback(Settings):
    """Whether a description or an answer would help, in a visitor's judgement."""

    helped: Literal["yes", "partly", "no", "misleading"]
    note: str = Field("", max_length=MAX_TEXT_LENGTH)


@dataclass(frozen=True)
class SavedJudgement:
    """How things stand after a save. `tally` is of the pair's captions, or else of its answers."""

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
        row |= {"rater": short_hash(judgement.rater), "saved_at": timestamp()}
        row["photo_kept"] = kept_photo is not None
        for side, answer in zip("ab", item.comparison.answers, strict=True):
            caption = answer.caption
            row[f"masked_{side}"] = without_print(caption.text, caption, item.comparison.context)
        question = item.comparison.question
        row["masked_question"] = without_names(question)
        # Only the rater's browser knows their name, so nobody can try guesses against this.
        row["question_key"] = question and short_hash(f"{judgement.rater} {question}")
        masked = {f"caption_{side}": row[f"masked_{side}"] for side in "ab"}
        masked["question"] = row["masked_question"]
        png = None if kept_photo is None else _png(kept_photo)
        with self._database.reading() as db:
            withdraws = not png and db.table("photos").count_where("hash = :photo_hash", row)
        with (
            self._database.erasing([item.photo_hash])
            if withdraws
            else self._database.writing() as db
        ):
            earlier = db.execute(f"delete from judgements where {_SAME_ANSWER}", row).rowcount
            db.table("judgements").insert(row if png else row | masked)
            if png:
                db.table("photos").insert({"hash": item.photo_hash, "png": png}, ignore=True)
            db.execute(_ERASE_UNLESS_KEPT, row)
            keepers = {rater for (rater,) in db.execute(_KEEPERS, row)}
            tally = Counter(dict(db.execute(_TALLY, row).fetchall()))
        return SavedJudgement(earlier > 0, _keeper(row, keepers), tally)

    def withdraw_photos(self, *raters: str) -> tuple[int, int]:
        """Take back raters' consent. Count the photos erased, and those that others keep."""
        theirs = "rater in (select value from json_each(?)) and photo_kept"
        values = [json.dumps(list(map(short_hash, raters)))]
        with self._database.reading() as db:
            query = f"select distinct photo_hash from judgements where {theirs}"
            photos = list(db.query(query, values))
        if not photos:
            return 0, 0
        with self._database.erasing([each["photo_hash"] for each in photos]) as db:
            photos = list(db.query(query, values))
            db.execute(
                f"""update or replace judgements set photo_kept = 0, question = masked_question,
                    caption_a = ifnull(masked_a, caption_a), caption_b = ifnull(masked_b, caption_b)
                where {theirs}""",
                values,
            )
            erased = sum(db.execute(_ERASE_UNLESS_KEPT, photo).rowcount for photo in photos)
        return erased, len(photos) - erased


def save_feedback(
    database: SqliteFile, token: str, photo_hash: str, answer: ModelCaption, feedback: Feedback
) -> None:
    """`token` names one description or answer that was shown, so a second replaces the first."""
    row = {
        "showing": short_hash(token),
        "saved_at": timestamp(),
        "photo_hash": photo_hash,
        "model": answer.model,
        "model_hash": answer.fingerprint,
        "question": without_names(answer.caption.question),
        "caption": without_print(answer.caption.text, answer.caption),
        "confidence": answer.caption.confidence,
        "verdict": answer.caption.verdict,
        "message": without_print(answer.caption.message or "", answer.caption),
    }
    with database.writing() as db:
        db.table("previews").insert(row | feedback.model_dump(), replace=True)


def without_print(text: str, caption: Caption, context: str = "") -> str:
    """Mask what a caption, or its message, may quote from a photo that we may not keep.

    A model also reads what qacap's reader misses, so every name, number and quotation goes too,
    unless it comes from the `context`, which is stored anyway.
    """
    reading, words = caption.reading or PhotoReading(), text.split()
    # An answer may repeat its question's names, in lower case.
    private: list[Barcode | Claim] = [*reading.codes, *find_claims(caption.question)]
    printed = _pieces(" ".join([reading.text, *(each.text for each in private)]))
    run_together, given = "".join(printed), set(_pieces(context))
    claimed = {at for claim in find_claims(text) for at in range(claim.start, claim.end)}

    def is_printed(piece: str) -> bool:
        if len(piece) < 4 or piece in _LINKING_WORDS:
            return len(piece) == 3 and piece in printed and piece not in _LINKING_WORDS
        return piece in run_together or bool(get_close_matches(piece, printed, 1, 0.8))

    def is_masked(at: int) -> bool:
        pieces = _pieces(words[at])
        return (at in claimed and not given.issuperset(pieces)) or any(map(is_printed, pieces))

    runs = groupby(range(len(words)), is_masked)
    return " ".join(MASK if masked else " ".join(words[at] for at in run) for masked, run in runs)


def without_names(question: str) -> str:
    """Mask a question's names, numbers and quotations: "yes" would show them to be in the photo.

    Its plain words stay even if they are in the print too, as "flavour" and "expiry" often are.
    """
    return without_print(question, Caption(question))


def _pieces(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", folded(text))


def _keeper(row: dict[str, Any], keepers: set[str]) -> PhotoKeeper:
    if row["photo_kept"]:
        return "this judgement"
    return "this rater" if row["rater"] in keepers else "another rater" if keepers else "nobody"


def _png(photo: Image.Image) -> bytes:
    """Lossless, so that the kept photo has the stored hash and takes the same noise."""
    file = io.BytesIO()
    photo.save(file, "PNG", compress_level=1)
    return file.getvalue()
