"""How the app's latest attempt to create or extend a study went. It outlives a restart."""

import json
import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from qacap.database.sqlite_file import SqliteFile


@dataclass(frozen=True)
class BuildStatus:
    """What the operator is told of one attempt to create or extend a study."""

    name: str
    extends: bool
    state: Literal["running", "ready", "failed"] = "running"
    message: str = ""
    warnings: Sequence[str] = ()

    @property
    def headline(self) -> str:
        if self.state == "running":
            return f"{'Extending' if self.extends else 'Creating'} {self.name}."
        if self.state == "failed":
            return f"{self.name} was not {'extended' if self.extends else 'created'}."
        return f"{self.name} is ready{', with warnings' if self.warnings else ''}."


def save_status(database: SqliteFile, status: BuildStatus) -> None:
    """Replace the status that was stored."""
    with database.writing() as db:
        db.execute(
            "replace into study_builds values (1, ?, ?, ?, ?, ?)",
            [
                status.name,
                status.extends,
                status.state,
                status.message,
                json.dumps(status.warnings),
            ],
        )


def status_before_restart(database: SqliteFile) -> BuildStatus | None:
    """The status that an earlier server stored. If that was still at work, it was cut short."""
    with database.reading() as db:
        query = "select name, extends, state, message, warnings from study_builds"
        if (row := db.execute(query).fetchone()) is None:
            return None
    name, extends, state, message, warnings = row
    if state == "running":
        cause = "The server stopped while it was at work. Send the files again."
        return BuildStatus(name, bool(extends), "failed", cause)
    return BuildStatus(name, bool(extends), state, message, json.loads(warnings))


@contextmanager
def collected_warnings(warnings: list[str]) -> Iterator[None]:
    """Add to `warnings` what this thread logs. The command line prints the same lines."""
    thread = threading.get_ident()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                warnings.append(record.getMessage())

    logger, collector = logging.getLogger("qacap"), Collector(logging.WARNING)
    logger.addHandler(collector)
    try:
        yield
    finally:
        logger.removeHandler(collector)
