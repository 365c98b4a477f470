"""How often the invention rates accuse people's own captions, and how often they see a wrong one.

Each caption is set against its photo's other references. No photo is read.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import click

from qacap.data import read_split
from qacap.data.references import read_references
from qacap.metrics.intervals import Estimate, bootstrap, mean_estimate, percent_statistic
from qacap.metrics.inventions import accusations_of_people, invented_objects, object_statistics
from qacap.tables import Table, figure

# Things about a home. A model listed them, as it did the vocabulary.
_EVERYDAY = """kettle, stapler, tin of soup, remote, tube of toothpaste, purse, key, teacup,
cable, comb, slipper, fork, baking tray, blender, apple, biscuit, magazine, pair of sunglasses,
walking stick, flashlight, flannel, cushion, radio, pencil, envelope, suitcase, scarf, belt,
necklace, jar of honey, carton of milk, can of deodorant, toothbrush, hammer, teddy bear, flower
pot, bucket, mop, chair, stool, plate, bowl, knife, tomato, potato, bag of crisps, coin, credit
card, book, pair of headphones, hair dryer, thermometer, bottle of wine, packet of tissues,
dishcloth, jumper, clock, basket, ruler, guitar"""


@click.command(help=__doc__)
@click.argument("data", type=Path)
def main(data: Path) -> None:
    vizwiz = read_references(data / "vizwiz" / "annotations" / "val-text-only.json").captions
    sets = {
        # The vocabulary was written from the photos with even ids.
        "VizWiz val, odd ids": [each for image, each in vizwiz.items() if int(image) % 2],
        **{
            f"{name} test": [photo.captions for photo in read_split(data / name.lower(), "test")]
            for name in ("Flickr8k", "COCO")
        },
    }
    rows = [[name, *_figures([e for e in each if len(e) > 1])] for name, each in sets.items()]
    header = ["Set", "Photos", "Own: object", "Own: name", "Another photo's: object", "Appended"]
    click.echo(Table("Captions accused, %", header, rows).as_text())
    click.echo(f"\n{_precision_ratings(data / 'ratings').as_text()}")


def _precision_ratings(folder: Path) -> Table:
    def lines(name: str) -> list[Any]:
        return list(map(json.loads, (folder / name).read_text("utf-8").splitlines()))

    references = {each["seg_id"]: each["refs"] for each in lines("thumb_references.jsonl")}
    # For each kind of caption and each photo, the ratings.
    ratings: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for each in lines("thumb_mscoco.jsonl"):
        if each["SYS"] != "Human":
            is_accused = invented_objects(each["hyp"], references[each["seg_id"]])
            ratings["Accused" if is_accused else "Not accused"][each["seg_id"]].append(each["P"])
    rows = []
    for kind, of_photos in sorted(ratings.items()):
        sums, counts = list(map(sum, of_photos.values())), list(map(len, of_photos.values()))
        precision = figure(mean_estimate(sums, counts), len(counts), digits=2)
        rows.append([kind, f"{sum(counts):,}", precision])
    return Table("THumB's ratings of systems' captions", ["Object", "Captions", "Precision"], rows)


def _appended_objects_caught(references: Sequence[Sequence[str]]) -> Estimate:
    """Each photo's first caption gets one more object, which none of its captions spells out."""
    things, caught = cycle(" ".join(_EVERYDAY.split()).split(", ")), []
    for own, *others in references:
        written = " ".join([own, *others]).lower()
        thing = next(each for each in things if each.split()[-1].rstrip("s") not in written)
        found = invented_objects(f"{own.rstrip('. ')}, next to a {thing}.", others)
        caught.append(any(each.words.start > len(own.rstrip(". ").split()) for each in found))
    return bootstrap([{"caught": percent_statistic(caught)}])["caught"]


def _figures(references: Sequence[Sequence[str]]) -> list[object]:
    people = bootstrap([accusations_of_people(references)])
    # Half the set away, since one person's photos come in a row.
    others = [references[at - len(references) // 2][0] for at in range(len(references))]
    wrong = bootstrap([object_statistics(others, [each[1:] for each in references])])
    scores = [*people.values(), wrong["invented_objects"], _appended_objects_caught(references)]
    return [f"{len(references):,}", *(figure(score, len(references)) for score in scores)]


if __name__ == "__main__":
    main()
