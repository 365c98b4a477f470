"""The storage folder's files: their names, and how one is written and read back."""

import errno
import json
import os
import re
import shutil
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Literal, cast
from zipfile import BadZipFile, ZipFile

from qacap.errors import QacapError

FORMAT_VERSION = 2
COPIES = "ab"

Kind = Literal["start", "snapshot", "change", "stop", "replaced"]

# Any ending counts as a copy, so that "... (1).zip" can be restored from and is erased too.
_NAME = re.compile(r"qacap-(\d+)-(start|snapshot|change|stop|replaced)-(\d+)\..*zip")
_VERSION_1_NAME = re.compile(r"qacap-(\d+)(?:(\.db)|\.closed|-(\d+)\.jsonl)")
# zipfile reports a damaged archive in all of these ways.
_DAMAGE = BadZipFile, EOFError, KeyError, ValueError, RuntimeError, zlib.error


@dataclass(frozen=True, order=True)
class StoredFile:
    """One file. A later server has a higher `server`, and counts its changes with `number`."""

    server: int
    number: int
    kind: Kind
    path: Path

    @classmethod
    def named(
        cls, folder: Path, server: int, kind: Kind, number: int = 0, copy: str = COPIES[0]
    ) -> "StoredFile":
        return cls(server, number, kind, folder / f"qacap-{server}-{kind}-{number}.{copy}.zip")

    @property
    def is_version_1(self) -> bool:
        return self.path.suffix != ".zip"

    @property
    def holds_data(self) -> bool:
        return self.kind in ("snapshot", "change")

    def may_hold(self, keys: Collection[str]) -> bool:
        """Whether a row with one of these keys may be in the file, however damaged that is."""
        content = self.path.read_bytes() if keys else b""
        # Format 1 wrote a row's key after its photo, where a cut can have removed it.
        return any(self.is_version_1 or key.encode() in content for key in keys)

    def write(
        self, about: Mapping[str, Any] | None = None, content: IO[bytes] | None = None
    ) -> None:
        """Write a zip archive, whose checksums will show any damage."""
        header = {"format_version": FORMAT_VERSION, "file": self._identity, **(about or {})}
        # Packed elsewhere first, because zipfile seeks and a bucket can only append.
        with scratch_file() as packed:
            with ZipFile(packed, "w") as archive:
                archive.writestr("about.json", json.dumps(header))
                if content:
                    content.seek(0)
                    with archive.open(self.kind, "w", force_zip64=True) as member:
                        shutil.copyfileobj(content, member)
            packed.seek(0)
            write_durably(self.path, packed)

    def read(self, content: IO[bytes] | None = None) -> dict[str, Any] | None:
        """Return what the file says of itself, and fill `content`. None means damaged or gone."""
        try:
            with ZipFile(self.path) as archive:
                about: dict[str, Any] = json.loads(archive.read("about.json"))
                if about["format_version"] > FORMAT_VERSION:
                    raise newer_format(self.path)
                if about["file"] != self._identity:
                    return None
                if content:
                    content.seek(0)
                    content.truncate()
                    with archive.open(self.kind) as member:
                        shutil.copyfileobj(member, content)
                    content.seek(0)
                return about
        except _DAMAGE:
            return None
        except OSError as error:
            # Any other fault may pass, and must not be taken for a loss.
            if error.errno in (errno.ENOENT, errno.EINVAL):
                return None
            raise

    @property
    def _identity(self) -> list[int | str]:
        return [self.server, self.kind, self.number]


def list_files(folder: Path) -> list[StoredFile]:
    """qacap's files, oldest first. A generation of format 1 counts as one server."""
    files = []
    for path in folder.iterdir():
        if found := _NAME.fullmatch(path.name):
            files.append(StoredFile(int(found[1]), int(found[3]), cast(Kind, found[2]), path))
        elif found := _VERSION_1_NAME.fullmatch(path.name):
            number = int(found[3] or 0)
            kind: Kind = "snapshot" if found[2] else "change" if number else "start"
            files.append(StoredFile(int(found[1]), number, kind, path))
    return sorted(files)


def write_mark(
    folder: Path, server: int, kind: Kind, number: int = 0, about: Mapping[str, Any] | None = None
) -> None:
    for copy in COPIES:
        StoredFile.named(folder, server, kind, number, copy).write(about)


def write_durably(path: Path, content: IO[bytes]) -> None:
    try:
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        with suppress(OSError):
            path.unlink()
        raise


@contextmanager
def scratch_file() -> Iterator[IO[bytes]]:
    with SpooledTemporaryFile(max_size=10**6) as file:
        yield file


def newer_format(path: Path) -> QacapError:
    return QacapError(f"{path} was written by a newer qacap. Upgrade qacap.")
