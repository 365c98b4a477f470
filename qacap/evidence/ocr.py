"""RapidOCR's three models: one finds print, one tells which way up it is, and one reads it."""

import os
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qacap.errors import SettingError
from qacap.models.runtime.onnx_sessions import open_session
from qacap.threads import once

MODELS_VARIABLE = "QACAP_OCR_MODELS"
# Calling the engine only finds lines, in a photo of the size given. qacap runs the other steps.
_SETTINGS = {
    "Global.log_level": "error",
    "Global.use_cls": False,
    "Global.use_rec": False,
    "Global.use_preprocess_img": False,
    "Global.use_vertical_padding": False,
    "Det.limit_type": "max",
    "Det.limit_side_len": 4096,
    "Rec.rec_img_shape": [3, 48, 96],  # little padding, which costs as much to read as print
}

# (4, 2): the x and y of a line's corners, clockwise from the top left of its first letter.
Corners = NDArray[np.float32]


class Ocr:
    """RapidOCR is handed its models ready loaded, so that it never tries to download one."""

    def __init__(self, folder: Path | None) -> None:
        # Imported here, since scoring and calibrating read no text and must work without them.
        from omegaconf import DictConfig
        from rapidocr import RapidOCR

        self._engine = engine = RapidOCR(params=_SETTINGS)
        engine.cfg = settings = DictConfig(engine.cfg, flags={"allow_objects": True})
        for kind, file in _model_files(folder).items():
            settings[kind.title()].session = _load_model(file)
        if folder and "character" not in settings.Rec.session.get_modelmeta().custom_metadata_map:
            if not (characters := _only(folder, "*.txt")):
                raise SettingError(f"The rec model in {folder} needs its characters, as a .txt.")
            settings.Rec.rec_keys_path = str(characters)

    def find(self, photo: Image.Image) -> list[Corners]:
        """The corners start at the top left in the photo, whichever way the print runs."""
        boxes = getattr(self._engine(_bgr(photo)), "boxes", None)
        return [] if boxes is None else list(np.asarray(boxes, np.float32))

    def is_upside_down(self, strip: Image.Image) -> bool:
        _, found = self._engine.cls_and_rotate([_bgr(strip)])
        return bool(found.cls_res and found.cls_res[0][0] == "180")

    def read(self, strip: Image.Image) -> tuple[str, float]:
        """The text of one upright line, and the reader's confidence in it."""
        found = self._engine.recognize_txt([_bgr(strip)])
        return " ".join(" ".join(found.txts or ()).split()), float(found.scores[0])


@once
def load_ocr() -> Ocr:
    """Load the models that come with RapidOCR, or those in the folder that the operator named."""
    named = os.environ.get(MODELS_VARIABLE)
    return Ocr(Path(named) if named else None)


def _model_files(folder: Path | None) -> dict[str, Path]:
    """A kind of model that the operator's folder lacks is taken from RapidOCR's own."""
    shipped, kinds = Path(str(files("rapidocr") / "models")), ("det", "cls", "rec")
    own = {kind: _only(folder, f"*{kind}*.onnx") for kind in kinds} if folder else {}
    if folder and not any(own.values()):
        raise SettingError(
            f"{MODELS_VARIABLE} names {folder}, which holds no .onnx file with det, cls or rec "
            "in its name."
        )
    return {kind: own.get(kind) or min(shipped.glob(f"*_{kind}_*.onnx")) for kind in kinds}


def _only(folder: Path, pattern: str) -> Path | None:
    found: Sequence[Path] = sorted(folder.glob(pattern))
    if len(found) > 1:
        raise SettingError(f"{folder} holds both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def _load_model(file: Path) -> object:
    try:
        return open_session(file)
    except Exception as error:  # ONNX Runtime's errors share no narrower class
        raise SettingError(f"{file} is not an ONNX model that can be run here.") from error


def _bgr(picture: Image.Image) -> NDArray[np.uint8]:
    return np.ascontiguousarray(np.asarray(picture.convert("RGB"))[..., ::-1])
