"""A folder from which the database can be rebuilt after its disk is wiped.

The folder may be a mounted bucket, on which SQLite's locks fail and files cannot be changed or
renamed. So it holds only files that are written once. A generation is a copy of the database
(`G.db`), an empty entry that says the copy is whole (`G-0.jsonl`), and an entry for each change.
"""

import io
import os
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from qacap.database import journal
from qacap.errors import QacapError

_OURS = re.compile(r"qacap-(\d+)(?:\.db|\.closed|-(\d+)\.jsonl)")


class ReplacedError(OSError):
    def __init__(self) -> None:
        super().__init__(0, "a newer server has taken over")


class StorageFolder:
    """For use by one writer at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._generation, self._entries = 0, 0

    def take_over(self, database: Path) -> bool:
        """Rebuild `database`, if the folder holds one, and stop any server that still writes here.

        A Space starts its new server before it stops the old one.
        """
        self._folder.mkdir(parents=True, exist_ok=True)
        if generation := self._latest():
            self._file(generation, ".closed").touch()
        return self.rebuild(database)

    def rebuild(self, database: Path) -> bool:
        if not (generation := self._latest()):
            return False
        numbers = sorted(n for g, n in self._listing().values() if g == generation and n)
        if numbers != list(range(1, len(numbers) + 1)):
            raise QacapError(f"Some of qacap's files are missing from {self._folder}.")
        shutil.copyfile(self._file(generation, ".db"), database)
        try:
            with closing(sqlite3.connect(database, isolation_level=None)) as connection:
                connection.executescript("pragma foreign_keys = on; pragma secure_delete = on")
                for number in numbers:
                    journal.replay(self._entry(generation, number), connection)
        except (sqlite3.Error, ValueError) as error:
            raise QacapError(f"The files in {self._folder} are damaged: {error}.") from None
        return True

    def start_generation(self, connection: sqlite3.Connection) -> None:
        """Copy the whole database, and delete all that came before, erased rows included."""
        self._refuse_if_replaced()
        earlier = self._listing()
        generation = 1 + max((each for each, _ in earlier.values()), default=0)
        with TemporaryDirectory(prefix="qacap-") as scratch:
            copy = Path(scratch, "copy.db")
            with closing(sqlite3.connect(copy)) as target:
                connection.backup(target)
            with copy.open("rb") as content:
                _write_once(self._file(generation, ".db"), content)
        journal.finish(empty := io.BytesIO())
        _write_once(self._entry(generation, 0), empty)
        self._generation, self._entries = generation, 0
        # In name order, which takes the mark that a generation is whole first.
        for file in sorted(earlier):
            file.unlink(missing_ok=True)

    def add(self, record: IO[bytes]) -> None:
        journal.finish(record)
        self._refuse_if_replaced()
        _write_once(self._entry(self._generation, self._entries + 1), record)
        self._entries += 1
        # Again, since a new server may have read the folder just before this entry was in it.
        self._refuse_if_replaced()

    def take_back(self) -> None:
        """The last entry, whose change the database then failed to make."""
        self._entry(self._generation, self._entries).unlink()
        self._entries -= 1

    def _refuse_if_replaced(self) -> None:
        own = self._generation
        if own and (self._file(own, ".closed").exists() or not self._entry(own, 0).exists()):
            raise ReplacedError

    def _latest(self) -> int:
        return max((each for each, number in self._listing().values() if number == 0), default=0)

    def _listing(self) -> dict[Path, tuple[int, int | None]]:
        """Each of our files, with its generation and, for an entry, its number."""
        return {
            file: (int(found[1]), int(found[2]) if found[2] else None)
            for file in self._folder.iterdir()
            if (found := _OURS.fullmatch(file.name))
        }

    def _entry(self, generation: int, number: int) -> Path:
        return self._file(generation, f"-{number}.jsonl")

    def _file(self, generation: int, ending: str) -> Path:
        return self._folder / f"qacap-{generation}{ending}"


def _write_once(path: Path, content: IO[bytes]) -> None:
    file = path.open("xb")
    try:
        with file:
            shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        path.unlink(missing_ok=True)
        raise
