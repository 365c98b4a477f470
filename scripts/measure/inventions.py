"""How often the invention rates accuse people's own captions, and how often they see a wrong one.

Each caption is set against its photo's other references. No photo is read.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from qacap.data import read_split
from qacap.data.references import read_references
from qacap.evaluation.tables import figure
from qacap.metrics.intervals import bootstrap, mean_estimate
from qacap.metrics.inventions import accusations_of_people, invented_objects, object_statistics
from qacap.text_table import Table


@click.command(help=__doc__)
@click.argument("data", type=Path)
def main(data: Path) -> None:
    vizwiz = read_references(data / "vizwiz" / "annotations" / "val-text-only.json")
    sets = {
        # The vocabulary was written from the photos with even ids.
        "VizWiz val, odd ids": [each for image, each in vizwiz.items() if int(image) % 2],
        **{
            f"{name} test": [photo.captions for photo in read_split(data / name.lower(), "test")]
            for name in ("Flickr8k", "COCO")
        },
    }
    rows = [[name, *_figures([e for e in each if len(e) > 1])] for name, each in sets.items()]
    header = ["Set", "Photos", "Own: object", "Own: name", "Another photo's: object"]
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


def _figures(references: Sequence[Sequence[str]]) -> list[str]:
    people = bootstrap([accusations_of_people(references)])
    # Half the set away, since one person's photos come in a row.
    others = [references[at - len(references) // 2][0] for at in range(len(references))]
    wrong = bootstrap([object_statistics(others, [each[1:] for each in references])])
    scores = [*people.values(), wrong["invented_objects"]]
    return [f"{len(references):,}", *(figure(score, len(references)) for score in scores)]


if __name__ == "__main__":
    main()
