"""Gather the household photos and their model-labelled captions into two data sets.

`household` is for tuning on captions. `household-upright` is for training a vision encoder, which
learns from it which way up things go.
"""

import csv
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from math import ceil
from pathlib import Path

import click

from qacap.data.photo import split_by_name
from qacap.photos.opening import no_longer_than, open_photo
from qacap.tables import csv_text

CAPTIONS = Path(__file__).parents[2] / "annotations" / "household-captions.csv"
_LONGEST = 1024
# Fifty cartons are of one brand, which a captioner would then guess for every carton.
_MOST_WITH_ONE_NAME = 6


@dataclass(frozen=True)
class LabelledPhoto:
    image: str
    turns: int
    name: str


def write_set(
    folder: Path, data: Path, captions: Mapping[LabelledPhoto, Sequence[str]], upright: bool
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rows = [("image", "caption", "split")]
    for label, texts in captions.items():
        photo = open_photo(data / label.image).rotate(90 * label.turns * upright, expand=True)
        name = label.image.replace("/", "-")
        no_longer_than(photo, _LONGEST).save(folder / name, quality=95)
        # The sets have test photos of their own, so both held-out tenths are for dev.
        split = "train" if split_by_name(name) == "train" else "dev"
        rows += [(name, text, split) for text in texts]
    (folder / "captions.csv").write_bytes(csv_text(rows, guard="").encode())


@click.command(help=__doc__)
@click.option(
    "--data",
    required=True,
    type=Path,
    help="The folder that holds medicines, groceries, vizwiz and low-light.",
)
@click.option("--output", required=True, type=Path)
def main(data: Path, output: Path) -> None:
    captions: dict[LabelledPhoto, list[str]] = defaultdict(list)
    with CAPTIONS.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            label = LabelledPhoto(row["image"], int(row["turn"]), row["name"])
            captions[label].append(row["caption"])
    write_set(output / "household-upright", data, captions, upright=True)
    by_name: dict[str, list[LabelledPhoto]] = defaultdict(list)
    for label in captions:
        by_name[label.name or label.image].append(label)
    # Evenly spaced, since neighbouring photos are of one product.
    kept = (each[:: ceil(len(each) / _MOST_WITH_ONE_NAME)] for each in by_name.values())
    varied = {label: captions[label] for label in chain.from_iterable(kept)}
    write_set(output / "household", data, varied, upright=False)


if __name__ == "__main__":
    main()
