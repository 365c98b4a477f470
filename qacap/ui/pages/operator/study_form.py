"""Reading the forms that create and extend a study."""

import shutil
from pathlib import Path, PurePosixPath
from typing import Any

from starlette.datastructures import UploadFile

from qacap.errors import QacapError, SettingError
from qacap.models.checkpoint import shipped_models
from qacap.settings import InvalidSettingError
from qacap.study.creation.request import StudyRequest
from qacap.study.design import StudySettings
from qacap.study.protocol import read_protocol, shipped_protocols
from qacap.study.rating.fields import AnswerError
from qacap.ui.shell.plain import Call

# On the command line these may be paths or addresses, which a form must not be able to name.
_ONLY_LISTED = "Choose the models and the protocol from the lists."


def read_request(call: Call, folder: Path) -> StudyRequest:
    """The uploads are saved under `folder`."""
    protocol, own = call.form.get("protocol", ""), call.files("own_protocol")
    if protocol not in shipped_protocols():
        raise SettingError(_ONLY_LISTED)
    return StudyRequest(
        call.form.get("name", "").strip(),
        protocol=read_protocol(save_upload(own[0], folder / "protocol") if own else protocol),
        settings=_read_settings(call),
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


def _read_settings(call: Call) -> StudySettings:
    given = {name: call.form.get(name, "").strip() for name in StudySettings.model_fields}
    try:
        return StudySettings.parse(
            {name: text for name, text in given.items() if text}, "Not created"
        )
    except InvalidSettingError as error:
        raise AnswerError(str(error), error.setting) from None
