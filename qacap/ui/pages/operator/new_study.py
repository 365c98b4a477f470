"""Creating a study in the app, from uploaded files."""

import re
import shutil
import tempfile
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from starlette.datastructures import UploadFile

from qacap.database.sqlite_file import SqliteFile
from qacap.errors import QacapError, SettingError
from qacap.models.checkpoint import shipped_models
from qacap.study.catalogue import describe
from qacap.study.creation.build import Build
from qacap.study.creation.freeze import freeze, refuse_taken_name
from qacap.study.creation.request import StudyRequest, plan_photos
from qacap.study.design import StudySettings
from qacap.study.protocol import read_protocol, shipped_protocols
from qacap.ui.captioning.worker import Worker
from qacap.ui.shell.plain import Call

MAX_UPLOAD_BYTES = 1_000_000_000


class NewStudies:
    """One at a time, in the background. `status` says how the latest is going."""

    def __init__(self, database: SqliteFile, worker: Worker) -> None:
        self._database = database
        self._worker = worker
        self._busy = threading.Lock()
        self.status = ""

    @property
    def is_busy(self) -> bool:
        return self._busy.locked()

    def start(self, call: Call) -> None:
        """Whatever can be checked at once is refused now, while the form is still on screen."""
        uploads = tempfile.TemporaryDirectory(prefix="qacap-")
        try:
            request = _read_request(call, Path(uploads.name))
            with self._database.reading() as db:
                refuse_taken_name(db, request.name)
            build = Build(request, plan_photos(request), run=self._take_a_turn)
            if not self._busy.acquire(blocking=False):
                raise QacapError("Another study is being created. Try again when it is ready.")
        except BaseException as error:
            uploads.cleanup()
            if isinstance(error, QacapError):
                raise QacapError(_without(uploads.name, error)) from None
            raise
        self.status = f"Creating {request.name}…"
        threading.Thread(target=self._finish, args=(build, uploads), daemon=True).start()

    def _finish(self, build: Build, uploads: tempfile.TemporaryDirectory[str]) -> None:
        name = build.request.name

        def progress(stage: str, done: int, total: int) -> None:
            # In quarters, since a screen reader speaks every change.
            self.status = f"Creating {name}. {stage}: {4 * done // total * 25}% done."

        outcome = f"{name} was not created. The server's log says why."
        try:
            with uploads, replace(build, progress=progress).design() as design:
                study = freeze(self._database, design)
            outcome = f"{name} is ready. {describe(self._database, study)}"
        except (QacapError, OSError) as error:
            outcome = f"{name} was not created. {_without(uploads.name, error)}"
        finally:
            self.status = outcome
            self._busy.release()

    def _take_a_turn(self, step: Callable[[], Any]) -> Any:
        return self._worker.submit(step).result()


def _read_request(call: Call, folder: Path) -> StudyRequest:
    form = call.form
    if not call.files("photos"):
        raise SettingError("Choose the photos.")
    for upload in call.files("photos"):
        _save(upload, folder / "uploaded photos")
    captions, contexts, own_protocol = (
        _save(sent[0], folder / name) if (sent := call.files(name)) else None
        for name in ("captions", "contexts", "own_protocol")
    )
    models, protocol = call.ticked("model"), form.get("protocol", "")
    # On the command line these may be paths, which a form must not be able to name.
    if not set(models) <= set(shipped_models()) or protocol not in shipped_protocols():
        raise SettingError("Choose the models and the protocol from the lists.")
    given = {name: form.get(name, "").strip() for name in StudySettings.model_fields}
    return StudyRequest(
        form.get("name", "").strip(),
        folder / "uploaded photos",
        read_protocol(own_protocol or protocol),
        StudySettings.parse({name: text for name, text in given.items() if text}, "Not created"),
        models=models,
        captions=captions,
        contexts=contexts,
        without_context="without_context" in form,
        noises=call.ticked("noise"),
    )


def _save(upload: UploadFile, folder: Path) -> Path:
    name = PurePosixPath(str(upload.filename).replace("\\", "/")).name
    folder.mkdir(exist_ok=True)
    try:
        with (folder / name).open("xb") as file:
            shutil.copyfileobj(upload.file, file)
    except FileExistsError:
        raise QacapError(f"Two files are named {name}. Rename one.") from None
    except ValueError:
        raise QacapError(f"{name!r} cannot be a file's name. Rename it.") from None
    return folder / name


def _without(folder: str, error: BaseException) -> str:
    """A message that names files as the operator knows them."""
    return re.sub(rf"{re.escape(folder)}[/\\](\w+[/\\])?", "", str(error))
