"""The database's format, which is the sum of the files in `migrations/`.

To change it, add `migrations/NNN_what_it_does.sql`. The number sets the order, and the rest of the
name is what a database remembers. A released migration is never edited or renamed.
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
