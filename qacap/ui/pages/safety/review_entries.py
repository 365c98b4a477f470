"""A photo's answer as the safety page's script keeps it: a model's, or another app's."""

import math
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import Image
from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import UploadFile

from qacap.caption import Caption
from qacap.data.photo_names import PhotoListing
from qacap.errors import QacapError, SettingError
from qacap.feedback.judgement import MAX_TEXT_LENGTH
from qacap.models.external.file import FileCaptioner, systems_in
from qacap.safety.policy import Thresholds
from qacap.safety.review import app_outcome
from qacap.safety.verdict import reason, with_verdict
from qacap.ui.services import Services
from qacap.ui.shell.pictures import photo_uri
from qacap.ui.shell.plain import Call

_THUMBNAIL_SIDE = 320
# A confidence is above both thresholds, between them, or below both.
_SIDES = {
    "sure": Thresholds(0, 0),
    "doubtful": Thresholds(0, math.inf),
    "unsure": Thresholds(math.inf, math.inf),
}
MAX_BYTES = 10_000_000
MAX_SYSTEMS = 20
_DEEPEST_PATH = 8


def describe(services: Services, photo: Image.Image, model: str) -> dict[str, Any]:
    """The answer of one of qacap's models."""
    written = services.views.answer_once(photo, model, services.worker)
    answer = _as_stored(written.caption) | {"weights": written.fingerprint[:12]}
    return {"thumbnail": photo_uri(photo, _THUMBNAIL_SIDE), "answer": answer}


def check(services: Services, photo: Image.Image, text: str) -> dict[str, Any]:
    """Another app's answer, set against what qacap finds in the photo."""
    caption = services.worker.submit(lambda: _checked(photo, text)).result()
    answer = _as_stored(caption) | {"is_ready_made": True, "outcome": app_outcome(caption)}
    return {"thumbnail": photo_uri(photo, _THUMBNAIL_SIDE), "answer": answer}


def _checked(photo: Image.Image, text: str) -> Caption:
    # Here, so that the page can be served before torch has loaded.
    from qacap.engine import with_evidence
    from qacap.evidence.gathering import gather_evidence

    return with_evidence(Caption(text), gather_evidence(photo))


def _as_stored(caption: Caption) -> dict[str, Any]:
    told = {side: with_verdict(caption, thresholds) for side, thresholds in _SIDES.items()}
    return {
        "text": caption.text,
        "confidence": caption.confidence if caption.is_calibrated else None,
        "told": {
            side: {"verdict": c.verdict, "reason": reason(c), "message": c.message}
            for side, c in told.items()
        },
        "reading": caption.reading.text.splitlines() if caption.reading else [],
    }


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
            return {"answers": _answers(operators[system], folder, paths)}
        file = _saved(uploads[0], folder)

        def as_uploaded(message: str) -> str:
            named = message.replace(str(file), uploads[0].filename or "The file")
            return named.replace(f"{folder}{os.sep}", "")

        try:
            if len(systems := systems_in(str(file))) > MAX_SYSTEMS:
                raise QacapError(f"{file} has {len(systems)} systems. The limit is {MAX_SYSTEMS}.")
            if not paths:
                if (read := FileCaptioner(systems[0], str(file)).read).has_answers:
                    raise QacapError(f"{file} answers questions. This page reviews descriptions.")
                return {"systems": systems, "warnings": list(map(as_uploaded, read.warnings))}
            if system not in systems:
                raise QacapError(f"{file} has no answers by that system.")
            # Without a system after the path, the captioner takes the one that it is named after.
            captioner = FileCaptioner(system, str(file))
        except QacapError as error:
            raise SettingError(as_uploaded(str(error))) from None
        return {"answers": _answers(captioner, folder, paths)}


def _saved(upload: UploadFile, folder: Path) -> Path:
    suffix = re.search(r"\.[a-z]{1,8}\Z|\Z", (upload.filename or "").lower())
    with (file := folder / f"answers{suffix[0] if suffix else ''}").open("wb") as copy:
        shutil.copyfileobj(upload.file, copy)
    return file


def _answers(
    captioner: FileCaptioner, empty_folder: Path, paths: list[str]
) -> list[dict[str, str]]:
    split = ([part for part in re.split(r"[/\\:\0]", path) if part.strip(". ")] for path in paths)
    # Matching looks for folders beside a photo's own, and must not look at the server's.
    photos = [Path(empty_folder if len(each) > 1 else "", *each[-_DEEPEST_PATH:]) for each in split]
    # A browser starts each path with the folder that was chosen, which the file may call otherwise.
    listings = {
        top: PhotoListing(top, [each for each in photos if _top(each, empty_folder) == top])
        for top in {_top(photo, empty_folder) for photo in photos}
    }
    return [_looked_up(captioner, photo, listings[_top(photo, empty_folder)]) for photo in photos]


def _top(photo: Path, empty_folder: Path) -> Path:
    is_in_a_folder = photo.is_relative_to(empty_folder)
    return empty_folder / photo.relative_to(empty_folder).parts[0] if is_in_a_folder else Path()


def _looked_up(captioner: FileCaptioner, photo: Path, among: PhotoListing) -> dict[str, str]:
    try:
        caption = captioner.find(photo, among=among)
    except (QacapError, OSError):
        return {"error": "The file has different answers for this name, or it fits two photos."}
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
