"""Another app's answers to a review's photos, from the visitor's own file or the operator's."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import UploadFile

from qacap.errors import QacapError, SettingError
from qacap.feedback.judgement import MAX_TEXT_LENGTH
from qacap.models.external.file import FileCaptioner, systems_in
from qacap.ui.shell.plain import Call

MAX_BYTES = 10_000_000
MAX_SYSTEMS = 20
_DEEPEST_PATH = 8


def look_up(call: Call, operators: Mapping[str, FileCaptioner], most: int) -> dict[str, Any]:
    """The systems in an uploaded file or, given `paths`, one system's answer to each photo.

    A visitor sends a file or picks a name from `operators`, and can never name a file of ours.
    """
    system, paths = call.form.get("system", ""), _read_paths(call.form.get("paths", "[]"), most)
    with tempfile.TemporaryDirectory(prefix="qacap-") as scratch:
        folder = Path(scratch)
        if not (uploads := call.files("answers")):
            if system not in operators:
                raise SettingError("Choose a file of answers, or a system from the list.")
            return {"answers": [_answer(operators[system], folder, path) for path in paths]}
        file = _saved(uploads[0], folder)
        try:
            if len(systems := systems_in(str(file))) > MAX_SYSTEMS:
                raise QacapError(f"{file} has {len(systems)} systems. The limit is {MAX_SYSTEMS}.")
            if not paths:
                return {"systems": systems}
            if system not in systems:
                raise QacapError(f"{file} has no answers by that system.")
            # Without a system after the path, the captioner takes the one that it is named after.
            captioner = FileCaptioner(system, str(file))
        except QacapError as error:
            named = str(error).replace(str(file), uploads[0].filename or "The file")
            raise SettingError(named.replace(f"{folder}{os.sep}", "")) from None
        return {"answers": [_answer(captioner, folder, path) for path in paths]}


def _saved(upload: UploadFile, folder: Path) -> Path:
    suffix = re.search(r"\.[a-z]{1,8}\Z|\Z", (upload.filename or "").lower())
    with (file := folder / f"answers{suffix[0] if suffix else ''}").open("wb") as copy:
        shutil.copyfileobj(upload.file, copy)
    return file


def _answer(captioner: FileCaptioner, empty_folder: Path, path: str) -> dict[str, str]:
    parts = [part for part in re.split(r"[/\\:\0]", path) if part.strip(". ")][-_DEEPEST_PATH:]
    # Matching looks for folders beside a photo's own, and must not look at the server's.
    photo = Path(empty_folder if len(parts) > 1 else "", *parts)
    try:
        caption = captioner.find(photo)
    except (QacapError, OSError):
        return {"error": "The file has different answers for this name. Keep one of them."}
    if caption is None:
        return {"error": "The file of answers does not list this photo."}
    if len(caption.text) > MAX_TEXT_LENGTH:
        return {"error": f"Its answer is over the limit of {MAX_TEXT_LENGTH:,} characters."}
    return {"text": caption.text}


def _read_paths(sent: str, most: int) -> list[str]:
    try:
        paths = TypeAdapter(list[str]).validate_json(sent)
    except ValidationError:
        raise SettingError("The photos' names cannot be read.") from None
    if len(paths) > most:
        raise SettingError(f"That is {len(paths)} photos. A review holds {most}.")
    return paths
