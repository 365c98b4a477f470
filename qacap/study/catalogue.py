"""Finding the studies in a database."""

import hmac
import secrets
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal
from urllib.parse import urlencode

from sqlite_utils import Database

from qacap.errors import QacapError
from qacap.study.design import StudySettings
from qacap.study.protocol import Protocol

StudyState = Literal["open", "paused", "closed"]


class UnknownStudyError(QacapError):
    """No study has that name."""


@dataclass(frozen=True)
class Study:
    """A stored study's protocol, settings and state, as they were when it was read."""

    id: int
    name: str
    created_at: str
    qacap_version: str
    # SHA-256 of the protocol, settings, pixels and captions.
    fingerprint: str
    protocol: Protocol
    settings: StudySettings
    # The most that one rater can be asked.
    most_items: int
    salt: str
    state: StudyState

    @property
    def address(self) -> str:
        """Browsers match a cookie's path letter for letter, so a study has only this one."""
        return f"/study/{self.name}"

    def own_link(self, rater_id: str, key: str) -> str:
        """The address that opens one rater's place, in any browser."""
        return f"{self.address}?{urlencode({'rater': rater_id, 'key': key})}"

    def key_digest(self, key: str) -> str:
        """What is stored of a rater's key."""
        return self._digest(f" key {key.strip().casefold()}")

    def rater_hash(self, rater_id: str) -> str:
        """Salted, so that one person's answers cannot be linked across studies' exports."""
        return self._digest(unicodedata.normalize("NFC", rater_id.strip().casefold()))

    def possible_hashes(self, rater_id: str) -> list[str]:
        """A database from qacap 0.1.0 holds the hash of the ID exactly as it was spelt."""
        return [self._digest(rater_id.strip()), self.rater_hash(rater_id)]

    def erasure_mark(self, rater_hash: str) -> str:
        """What is kept of an erased rater. It cannot be turned back into their hash."""
        return self._digest(f" erased {rater_hash}")

    def _digest(self, text: str) -> str:
        return hmac.new(self.salt.encode(), text.encode(), "sha256").hexdigest()[:16]


def new_key() -> str:
    """A rater's key, which cannot be guessed but can be typed."""
    return secrets.token_hex(8)


def study_names(db: Database) -> list[str]:
    """The name of every study, newest first."""
    return [name for (name,) in db.execute("select name from studies order by id desc")]


def find_study(db: Database, name: str) -> Study:
    """The study of that name, in any letter case."""
    for row in db.query("select * from studies where name = ?", [name]):
        row["protocol"] = _protocol_from(row["protocol"])
        row["settings"] = StudySettings.model_validate_json(row["settings"])
        return Study(**row)
    known = ", ".join(study_names(db)) or "none"
    raise UnknownStudyError(f"There is no study named {name!r}. This database has: {known}.")


@lru_cache(maxsize=32)
def _protocol_from(stored: str) -> Protocol:
    # Every answer reads its study afresh, and a protocol never changes.
    return Protocol.model_validate_json(stored)


def find_rater(db: Database, study: Study, hashes: list[str]) -> int | None:
    """The row of the first of these hashes that is a rater's in the study."""
    query = "select id from raters where study_id = ? and hash = ?"
    rows = (db.execute(query, [study.id, each]).fetchone() for each in hashes)
    return next((int(row[0]) for row in rows if row), None)
