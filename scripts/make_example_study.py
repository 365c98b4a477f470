"""Write the example study's photos, and the default pair's captions of them.

Run it again when the shipped weights or their calibration change.
"""

import csv

from qacap.batch import caption_files
from qacap.images import resize_long_side
from qacap.models.checkpoint import DEFAULT_PAIR
from qacap.noise import Noise
from qacap.study.design import CLEAN
from qacap.study.example import FOLDER, SETTINGS
from qacap.ui.examples import example_photos

LONG_SIDE = 640
NOISE = Noise("motion-blur", SETTINGS.severity, SETTINGS.seed)


def main() -> None:
    (FOLDER / "photos").mkdir(parents=True, exist_ok=True)
    files = {}
    for name, photo in example_photos().items():
        file = FOLDER / "photos" / f"{name.lower().replace(' ', '-')}.jpg"
        resize_long_side(photo, min(LONG_SIDE, max(photo.size))).save(file, quality=85)
        files[str(file)] = file.name
    rows = [["image", "noise", "system", "caption", "confidence"]]
    for noise in (None, NOISE):
        for path, captions in caption_files(files, DEFAULT_PAIR, noise):
            if isinstance(captions, str):
                raise SystemExit(f"{path}: {captions}")
            for model, caption in zip(DEFAULT_PAIR, captions, strict=True):
                confidence = "" if caption.confidence is None else f"{caption.confidence:.3f}"
                condition = noise.kind if noise else CLEAN
                rows.append([files[path], condition, model, caption.text, confidence])
    with (FOLDER / "captions.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
