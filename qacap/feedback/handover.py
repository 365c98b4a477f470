"""Photos that an asker has agreed to pass to a person, and that person's answers."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from PIL import Image

from qacap.database.sqlite_file import SqliteFile, timestamp
from qacap.errors import QacapError
from qacap.feedback.judgement import MAX_TEXT_LENGTH
from qacap.photos.opening import as_jpeg, open_photo

MAX_WAITING = 50
KEEP_HOURS = 24

_FIELDS = """id, asked_at, question, reason, answer,
    (select count(*) from hand_overs as other where answer is null and id < hand_overs.id)"""


@dataclass(frozen=True)
class HelpRequest:
    """One photo in the queue. `ahead` counts those that were sent before it and still wait."""

    id: int
    asked_at: str
    question: str
    reason: str
    answer: str | None
    ahead: int


class HandOver:
    """The queue of photos that wait for a person."""

    def __init__(self, database: SqliteFile) -> None:
        self._database = database

    def ask(self, photo: Image.Image, reason: str, token: str = "", question: str = "") -> str:
        """Queue a photo, without its metadata. Whoever has the token can read the answer."""
        token, jpeg = token or secrets.token_urlsafe(24), as_jpeg(open_photo(photo))
        with self._database.writing() as db:
            if db.table("hand_overs").count_where("answer is null") >= MAX_WAITING:
                raise QacapError(
                    f"Not sent: {MAX_WAITING} photos are already waiting for a person. "
                    "Try again later, or ask someone near you."
                )
            row = {"asked_at": timestamp(), "reason": reason[:MAX_TEXT_LENGTH], "jpeg": jpeg}
            db.table("hand_overs").insert(
                row | {"token_hash": _hashed(token), "question": question}
            )
        return token

    def find(self, token: str) -> HelpRequest | None:
        query = f"select {_FIELDS} from hand_overs where token_hash = ?"
        with self._database.reading() as db:
            row = db.execute(query, [_hashed(token)]).fetchone()
        return None if row is None else HelpRequest(*row)

    def withdraw(self, token: str) -> None:
        """Erase the photo, its question and any answer."""
        with self._database.erasing([_hashed(token)]) as db:
            db.execute("delete from hand_overs where token_hash = ?", [_hashed(token)])

    def waiting(self) -> list[HelpRequest]:
        """Oldest first."""
        query = f"select {_FIELDS} from hand_overs where answer is null order by id"
        with self._database.reading() as db:
            return [HelpRequest(*row) for row in db.execute(query)]

    def picture(self, request_id: int) -> bytes | None:
        with self._database.reading() as db:
            row = db.execute("select jpeg from hand_overs where id = ?", [request_id]).fetchone()
        return None if row is None else row[0]

    def answer(self, request_id: int, text: str) -> None:
        """Give the asker a person's answer, and erase the photo."""
        text = text.strip().replace("\r\n", "\n")
        if not 0 < len(text) <= MAX_TEXT_LENGTH:
            raise QacapError(f"Write an answer of up to {MAX_TEXT_LENGTH:,} characters.")
        with self._database.erasing(self._token_hashes("id = ?", [request_id])) as db:
            answered = db.execute(
                """update hand_overs set answer = :text, answered_at = :now, jpeg = null
                where id = :id and ifnull(answer, :text) = :text""",
                {"id": request_id, "text": text, "now": timestamp()},
            ).rowcount
        if not answered:
            raise QacapError("This photo was withdrawn, or someone else has answered.")

    def forget_old(self) -> None:
        """Erase photos that nobody answered in time, and answers that have had time to be read."""
        old = "ifnull(answered_at, asked_at) < ?", [timestamp(ago=timedelta(hours=KEEP_HOURS))]
        if due := self._token_hashes(*old):
            with self._database.erasing(due) as db:
                db.table("hand_overs").delete_where(*old)

    def _token_hashes(self, where: str, values: Sequence[object]) -> list[str]:
        query = f"select token_hash from hand_overs where {where}"
        with self._database.reading() as db:
            return [token_hash for (token_hash,) in db.execute(query, values)]


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
