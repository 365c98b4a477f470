"""The preview page's answers to "did it help?"."""

import hashlib
from typing import Literal

from pydantic import Field

from qacap.compare import ModelCaption
from qacap.database.sqlite_file import SqliteFile, timestamp
from qacap.feedback.judgement import MAX_TEXT_LENGTH
from qacap.settings import Settings


class Feedback(Settings):
    """Whether a description would help, in a visitor's judgement."""

    helped: Literal["yes", "partly", "no", "misleading"]
    note: str = Field("", max_length=MAX_TEXT_LENGTH)


def save_feedback(
    database: SqliteFile, token: str, photo_hash: str, answer: ModelCaption, feedback: Feedback
) -> None:
    """Store an answer. `token` names one showing of a photo, so a second replaces the first."""
    row = {
        "showing": hashlib.sha256(token.encode()).hexdigest()[:16],
        "saved_at": timestamp(),
        "photo_hash": photo_hash,
        "model": answer.model,
        "model_hash": answer.fingerprint,
        "caption": answer.caption.text,
        "confidence": answer.caption.confidence,
        "verdict": answer.caption.verdict,
        "message": answer.caption.message,
    }
    with database.writing() as db:
        db.table("previews").insert(row | feedback.model_dump(), replace=True)
