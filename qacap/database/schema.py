"""The database's format. To change it, add a migration: released ones are never edited."""

from pathlib import Path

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
    db.executescript(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))
    db.execute(f"pragma application_id = {_APPLICATION_ID}")
    db.execute("pragma user_version = 1")
