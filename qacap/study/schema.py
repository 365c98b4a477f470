"""The database's format. To change it, add a migration: released ones are never edited."""

from sqlite_utils import Database
from sqlite_utils.migrations import Migrations

from qacap.errors import QacapError

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"qcap")

_migrations = Migrations("qacap")


def upgrade(db: Database) -> None:
    """Bring a new or older database to this version, and leave any other untouched."""
    (application_id,) = db.execute("pragma application_id").fetchone()
    (version,) = db.execute("pragma user_version").fetchone()
    if application_id != _APPLICATION_ID and set(db.table_names()) - {_migrations.migrations_table}:
        raise QacapError("it belongs to another program")
    if version > VERSION:
        raise QacapError(f"it has format {version}, and this qacap reads {VERSION}. Upgrade qacap")
    _migrations.apply(db)


@_migrations()
def version_1(db: Database) -> None:
    db.execute("create table photos (hash text primary key, png blob not null)")
    db.execute(
        """create table judgements (
            rater text not null,
            saved_at text not null,
            photo_hash text not null,
            photo_kept integer not null,
            view_hash text not null,
            noise_requested text,
            noise text,
            severity real,
            seed integer,
            model_a text not null,
            model_a_hash text not null,
            caption_a text not null,
            confidence_a real,
            model_b text not null,
            model_b_hash text not null,
            caption_b text not null,
            confidence_b real,
            preference text not null check (preference in ('a', 'b', 'tie', 'both_bad')),
            harmful_a integer not null,
            harmful_b integer not null,
            corrected_caption text not null,
            note text not null,
            primary key (photo_hash, view_hash, model_a_hash, model_b_hash, rater)
        )"""
    )
    db.execute(f"pragma application_id = {_APPLICATION_ID}")
    db.execute("pragma user_version = 1")
