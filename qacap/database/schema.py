"""The database's format, which is the sum of the files in `migrations/`.

To change it, add `migrations/NNN_what_it_does.sql`. The number sets the order, and the rest of the
name is what a database remembers. A released migration is never edited or renamed.

The manual explains the views, and the tables of visitors' judgements. A study has these tables.
Those down to `items` are written when it is created, so that rating needs no model and no folder.

    studies        `protocol` and `settings` as JSON; `fingerprint`, the SHA-256 of those and the
                   pixels, contexts and captions; `salt` for raters' hashes; `most_items` for one
                   rater; and `state` (`open`, `paused` or `closed`).
    systems        Each writer of captions, with the `fingerprint` of its weights.
    study_photos   `file`, `hash`, `context`, `question`, `right_answer`, and `reference_captions`
                   as JSON.
    views          The `condition` that was asked for, the `noise` and `severity` that were
                   applied, and the `hash` of the result.
    pictures       Each view's `jpeg`, as raters see it.
    captions       `text` as written, `shown` as blinded, `confidence`, `raw_confidence` and
                   `photo_match`.
    items          `caption_a`, and `caption_b` for a pair. `identical` marks a tie, and
                   `starts_swapped` sets the first rater's sides.
    raters         `hash` (16 digits of their ID's HMAC-SHA-256), `key_digest`, `rater_group`
                   (`sighted` or `screen_reader`), `prolific_id` and any `exclusion`. A silent paid
                   rater loses their place at `held_until`. Their first `final_items` cannot be
                   changed.
    assignments    An item given to a rater: `state` (`leased`, `expired`, `rated` or `skipped`),
                   `swapped` if `caption_b` came first, `number` in the rater's order, `seconds` to
                   the first answer, later `changes`, `skip_reason` and `counted`.
    answers        The latest `value` for each question, with a `caption_id` unless it is about the
                   whole item.
    judge_ratings  A model's answers: `judge`, `swapped`, and `answers` as JSON.
    checks         Whether each attention check was `passed`.
    coverage       For each item and group, the places `taken` by counted ratings and open leases,
                   and its `place` in the shuffled order.
    erased_raters  A `mark` (a further HMAC of the hash) that keeps an erased rater from joining
                   again.
    study_changes  Each pause, reopening, close or extension: `changed_at`, `action` and `detail`.
    study_builds   The app's latest attempt to create or extend a study: `state`, `message` and
                   `warnings`.
"""

from collections.abc import Callable
from pathlib import Path

from sqlite_utils import Database
from sqlite_utils.migrations import Migrations

from qacap.errors import QacapError

_APPLICATION_ID = int.from_bytes(b"qcap", "big")
_FILES = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
VERSION = len(_FILES)


def upgrade(db: Database) -> None:
    """Bring a new or older database to this version, and leave any other untouched."""
    migrations = Migrations("qacap")
    for file in _FILES:
        migrations(name=file.stem.partition("_")[2])(_migration(file))
    (application_id,) = db.execute("pragma application_id").fetchone()
    (version,) = db.execute("pragma user_version").fetchone()
    if application_id != _APPLICATION_ID and set(db.table_names()) - {migrations.migrations_table}:
        raise QacapError("it belongs to another program")
    if version > VERSION:
        raise QacapError(f"it has format {version}, and this qacap reads {VERSION}. Upgrade qacap")
    migrations.apply(db)


def _migration(file: Path) -> Callable[[Database], None]:
    def migrate(db: Database) -> None:
        (version,) = db.execute("pragma user_version").fetchone()
        db.executescript(file.read_text(encoding="utf-8"))
        db.execute(f"pragma application_id = {_APPLICATION_ID}")
        db.execute(f"pragma user_version = {version + 1}")

    return migrate
