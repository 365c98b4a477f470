"""Gather the household photos and their model-labelled captions into one data set."""

import csv
from collections import defaultdict
from pathlib import Path

import click

from qacap.data.splits import split_by_name
from qacap.photos.opening import open_photo, resize_long_side

CAPTIONS = Path(__file__).parents[2] / "annotations" / "household-captions.csv"
_LONGEST = 1024


@click.command(help=__doc__)
@click.option(
    "--data",
    required=True,
    type=Path,
    help="The folder that holds medicines, groceries, vizwiz and low-light.",
)
@click.option("--output", required=True, type=Path)
@click.option("--upright", is_flag=True, help="Turn each photo the right way up.")
def main(data: Path, output: Path, upright: bool) -> None:
    rows: dict[tuple[str, int], list[str]] = defaultdict(list)
    with CAPTIONS.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            rows[row["image"], int(row["turn"])].append(row["caption"])
    output.mkdir(parents=True, exist_ok=True)
    with (output / "captions.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["image", "caption", "split"])
        for (image, turns), captions in rows.items():
            photo = open_photo(data / image).rotate(90 * turns * upright, expand=True)
            if max(photo.size) > _LONGEST:
                photo = resize_long_side(photo, _LONGEST)
            name = image.replace("/", "-")
            photo.save(output / name, quality=95)
            # The sets have test photos of their own, so both held-out tenths are for dev.
            split = "train" if split_by_name(name) == "train" else "dev"
            table.writerows([name, caption, split] for caption in captions)
    click.echo(output)


if __name__ == "__main__":
    main()
