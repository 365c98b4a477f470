"""Reading the operator's forms, and what the replies to them share."""

import logging
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from mimetypes import guess_type
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from starlette.datastructures import UploadFile
from starlette.responses import Response

from qacap.errors import QacapError, SettingError
from qacap.models.checkpoint import shipped_models
from qacap.settings import InvalidSettingError, Settings
from qacap.study.creation.request import StudyRequest
from qacap.study.design import StudySettings
from qacap.study.protocol import read_protocol, shipped_protocols
from qacap.study.rating.fields import AnswerError
from qacap.ui.shell.plain import Call

# On the command line these may be paths or addresses, which a form must not be able to name.
_ONLY_LISTED = "Choose the models and the protocol from the lists."
_Settings = TypeVar("_Settings", bound=Settings)


def read_request(call: Call, folder: Path) -> StudyRequest:
    """The uploads are saved under `folder`."""
    protocol, own = call.form.get("protocol", ""), call.files("own_protocol")
    if protocol not in shipped_protocols():
        raise SettingError(_ONLY_LISTED)
    file = save_upload(own[0], folder / "protocol") if own else protocol
    return StudyRequest(
        call.form.get("name", "").strip(),
        protocol=read_protocol(file, call.form.get("task", "captions")),
        settings=read_settings(StudySettings, call, "Not created"),
        noises=call.ticked("noise"),
        **read_sources(call, folder),
    )


def read_sources(call: Call, folder: Path) -> dict[str, Any]:
    """The photos, models and tables, under `StudyRequest`'s names for them."""
    if not call.files("photos"):
        raise AnswerError("Choose the photos.", "photos")
    if not set(call.ticked("model")) <= set(shipped_models()):
        raise SettingError(_ONLY_LISTED)
    for upload in call.files("photos"):
        save_upload(upload, folder / "uploaded photos")
    contexts = call.files("contexts")
    return {
        "images": folder / "uploaded photos",
        "models": call.ticked("model"),
        "captions": [save_upload(each, folder / "captions") for each in call.files("captions")],
        "contexts": save_upload(contexts[0], folder / "contexts") if contexts else None,
        "without_context": "without_context" in call.form,
        # What is read in an uploaded photo must not outlive the study.
        "cache": False,
    }


def save_upload(upload: UploadFile, folder: Path) -> Path:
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


def read_settings(kind: type[_Settings], call: Call, refusal: str) -> _Settings:
    """An empty field has its default, and a refusal points at its field."""
    given = {name: call.form.get(name, "").strip() for name in kind.model_fields}
    try:
        return kind.parse({name: text for name, text in given.items() if text}, refusal)
    except InvalidSettingError as error:
        raise AnswerError(str(error), error.setting) from None


@contextmanager
def uploaded(call: Call, field: str, missing: str) -> Iterator[Path]:
    """One uploaded file. A refusal of it names it as the operator knows it."""
    if not (sent := call.files(field)):
        raise AnswerError(missing, field)
    with tempfile.TemporaryDirectory(prefix="qacap-") as folder:
        file = save_upload(sent[0], Path(folder))
        try:
            yield file
        except QacapError as error:
            raise AnswerError(str(error).replace(str(file), file.name), field) from None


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


def attachment(name: str, content: bytes) -> Response:
    """A file to save. Its name must need no quoting."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=guess_type(name)[0] or "text/plain")


def server_address(call: Call) -> str:
    return f"{call.request.url.scheme}://{call.request.url.netloc}"
