"""Creating or extending a study in the background, from uploaded files."""

import re
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from qacap.database.sqlite_file import SqliteFile, UnavailableDatabaseError
from qacap.errors import QacapError
from qacap.study.creation.build import (
    Build,
    BuildStatus,
    save_status,
    status_before_restart,
)
from qacap.study.creation.freeze import extend, freeze, refuse_taken_name
from qacap.study.creation.request import plan_extension, plan_photos
from qacap.study.management.control import reopening_hint
from qacap.study.management.participation import describe_size
from qacap.study.rating.fields import AnswerError
from qacap.ui.captioning.worker import Worker
from qacap.ui.pages.operator.forms import collected_warnings, read_request, read_sources
from qacap.ui.shell.plain import Call

MAX_UPLOAD_BYTES = 1_000_000_000


class StudyBuilds:
    """One at a time. `status` says how the latest is going."""

    def __init__(self, database: SqliteFile, worker: Worker) -> None:
        self._database = database
        self._worker = worker
        self._busy = threading.Lock()
        self.status = status_before_restart(database)

    def start(self, call: Call, existing: str = "") -> None:
        """Whatever can be checked at once is refused now, while the form is still on screen."""
        if not self._busy.acquire(blocking=False):
            raise QacapError("Another study is being built. Try again when it is ready.")
        uploads, warnings = None, list[str]()
        try:
            uploads = tempfile.TemporaryDirectory(prefix="qacap-")
            with collected_warnings(warnings):
                build = self._plan(call, Path(uploads.name), existing)
            status = BuildStatus(build.request.name, extends=bool(existing))
            save_status(self._database, status)
        except BaseException as error:
            self._busy.release()
            if uploads:
                uploads.cleanup()
            if uploads and isinstance(error, QacapError):
                field = error.field_name if isinstance(error, AnswerError) else ""
                raise AnswerError(_without(uploads.name, str(error)), field) from None
            raise
        self.status = status
        threading.Thread(
            target=self._finish, args=(build, status, uploads, warnings), daemon=True
        ).start()

    def forget(self, name: str) -> None:
        """A study that has been deleted is no longer said to be ready."""
        status = self.status
        if status and status.state != "running" and status.name.lower() == name.lower():
            self.status = None

    def _plan(self, call: Call, folder: Path, existing: str) -> Build:
        if existing:
            request, photos = plan_extension(self._database, existing, **read_sources(call, folder))
        else:
            request = read_request(call, folder)
            with self._database.reading() as db:
                refuse_taken_name(db, request.name)
            photos = plan_photos(request)
        return Build(request, photos, run=self._take_a_turn)

    def _finish(
        self,
        build: Build,
        status: BuildStatus,
        uploads: tempfile.TemporaryDirectory[str],
        warnings: list[str],
    ) -> None:
        def progress(stage: str, done: int, total: int) -> None:
            # In quarters, since a screen reader speaks every change.
            self.status = replace(status, message=f"{stage}: {4 * done // total * 25}% done.")

        outcome = replace(status, state="failed", message="The server's log says why.")
        try:
            with uploads, collected_warnings(warnings):
                with replace(build, progress=progress).design() as design:
                    study = (extend if status.extends else freeze)(self._database, design)
                message = f"{describe_size(self._database, study)} {reopening_hint(study)}"
            shown = [_without(uploads.name, each) for each in dict.fromkeys(warnings)]
            outcome = replace(status, state="ready", message=message, warnings=shown)
        except (QacapError, OSError) as error:
            outcome = replace(outcome, message=_without(uploads.name, str(error)))
        finally:
            # A full disk may be the very thing that there is to tell.
            with suppress(UnavailableDatabaseError):
                save_status(self._database, outcome)
            self.status = outcome
            self._busy.release()

    def _take_a_turn(self, step: Callable[[], Any]) -> Any:
        return self._worker.submit(step, may_refuse=False).result()


def _without(folder: str, message: str) -> str:
    """A message that names files as the operator knows them."""
    return re.sub(rf"{re.escape(folder)}[/\\](\w+[/\\])?", "", message)
