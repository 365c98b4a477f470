"""A job's input files, in any number. No two are alike, since qacap remembers what it has seen."""

import csv
import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

from qacap.photos.opening import open_photo

_SPARE_PHOTOS = 4


@dataclass(frozen=True)
class Inputs:
    photo_files: Sequence[Path]
    references: Sequence[Sequence[str]]  # of any images, since a wrong caption takes as long

    def captions(self, folder: Path, size: int) -> None:
        """COCO's `references.json` and `predictions.json`, and both as lists: `captions.json`."""
        references, predictions = self._texts(size)
        guesses = [{"image_id": at, "caption": text} for at, text in enumerate(predictions)]
        (folder / "references.json").write_text(_in_coco_layout(references))
        (folder / "predictions.json").write_text(json.dumps(guesses))
        (folder / "captions.json").write_text(json.dumps([references, predictions]))

    def photos(self, folder: Path, size: int) -> None:
        """`data/` in VizWiz's layout, with the same photos in both splits, and a few in `spare/`.

        `first.csv` and `both.csv` have systems' captions of them, and `page.html` shows them.
        """
        references, predictions = self._texts(size)
        names = [_name(at) for at in range(size)]
        for each in ("data/val", "data/annotations", "spare"):
            (folder / each).mkdir(parents=True)
        files = [f"data/val/{name}" for name in names]
        for at, file in enumerate(files + [f"spare/{_name(at)}" for at in range(_SPARE_PHOTOS)]):
            copy, place = divmod(at, len(self.photo_files))
            photo = open_photo(self.photo_files[place])
            photo.crop((copy, 0, photo.width, photo.height)).save(folder / file, quality=92)
        (folder / "data/train").symlink_to("val")
        for split in ("train", "val"):
            (folder / f"data/annotations/{split}.json").write_text(_in_coco_layout(references))
        first = [(name, "first", text) for name, text in zip(names, predictions, strict=True)]
        second = [(name, "second", own[0]) for name, own in zip(names, references, strict=True)]
        for name, rows in {"first.csv": first, "both.csv": first + second}.items():
            with (folder / name).open("w", encoding="utf-8", newline="") as table:
                csv.writer(table).writerows([("image", "system", "caption"), *rows])
        figures = (f"<figure><img src={file}><figcaption>At home</figure>" for file in files)
        (folder / "page.html").write_text("\n".join(figures))

    def _texts(self, size: int) -> tuple[list[list[str]], list[str]]:
        """Each image's references, and as its prediction a caption of a later image."""
        drawn = list(islice(self._varied(), 2 * size))
        return drawn[:size], [captions[0] for captions in drawn[size:]]

    def _varied(self) -> Iterator[list[str]]:
        """When the references run out they start again, each with one more word."""
        draw = random.Random(0)
        words = [word for own in self.references for text in own for word in text.split()]
        for again in count():
            for own in self.references:
                yield [f"{t.rstrip('. ')} {draw.choice(words)}" if again else t for t in own]


def _name(at: int) -> str:
    return f"{at:05}.jpg"


def _in_coco_layout(references: Sequence[Sequence[str]]) -> str:
    images = [{"id": at, "file_name": _name(at)} for at in range(len(references))]
    said = [{"image_id": at, "caption": text} for at, own in enumerate(references) for text in own]
    return json.dumps({"images": images, "annotations": said})
