"""Caption the example photos for the gallery and the example study.

Run it again when the shipped weights or their calibrations change.
"""

import csv
from collections.abc import Iterator
from dataclasses import replace

from tqdm import tqdm

from qacap.photos.noise import open_view
from qacap.photos.opening import resize_long_side
from qacap.study.creation.example import FOLDER, SETTINGS
from qacap.study.design import CLEAN
from qacap.ui.captioning.examples import EXAMPLE_CONTEXTS, example_photos
from qacap.ui.captioning.gallery import write_gallery
from qacap.ui.captioning.pairs import CONTEXT_PAIRS, PAIRS
from qacap.ui.captioning.views import ChosenPhoto, ViewRequest, Views
from qacap.ui.pages.compare.actions import FIRST_NOISE

LONG_SIDE = 640


def gallery_views() -> Iterator[ViewRequest]:
    for name, pixels in example_photos().items():
        photo = ChosenPhoto.of(pixels)
        for pair in PAIRS:
            yield from (
                ViewRequest(photo, each, pair) for each in (None, FIRST_NOISE.draw_for(photo.hash))
            )
        if name in EXAMPLE_CONTEXTS:
            yield from (
                ViewRequest(photo, None, pair, EXAMPLE_CONTEXTS[name]) for pair in CONTEXT_PAIRS
            )


def write_study(views: Views) -> None:
    comparer = views.comparers[views.default_pair]
    noise = replace(FIRST_NOISE, severity=SETTINGS.severity, seed=SETTINGS.seed)
    rows = [["image", "noise", "system", "caption", "confidence"]]
    for name, photo in tqdm(example_photos().items(), "Study"):
        file = FOLDER / "photos" / f"{name.lower().replace(' ', '-')}.jpg"
        resize_long_side(photo, min(LONG_SIDE, max(photo.size))).save(file, quality=85)
        for condition, change in {CLEAN: None, noise.kind: noise}.items():
            for answer in comparer.compare(open_view(file, change)).answers:
                text, confidence = answer.caption.text, f"{answer.caption.confidence:.3f}"
                rows.append([file.name, condition, answer.model, text, confidence])
    with (FOLDER / "captions.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table, lineterminator="\n").writerows(rows)


def main() -> None:
    views = Views()
    write_gallery(
        {
            each.key: views.comparers[each.pair].compare(each.open(), each.context)
            for each in tqdm(list(gallery_views()), "Gallery")
        }
    )
    write_study(views)


if __name__ == "__main__":
    main()
