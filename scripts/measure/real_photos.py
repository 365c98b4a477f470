"""The default pair on real photos that have no captions: dark rooms, and medicine packs."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from tabulate import tabulate

from qacap.engine import Engine, Request
from qacap.metrics.intervals import Estimate, mean_estimate
from qacap.metrics.scores import References
from qacap.models.checkpoint import DEFAULT_PAIR, UNTUNED
from qacap.photos.opening import is_photo_name

# Model-labelled: each test pack's brand and drug, with "|" between them.
_PACKS = Path(__file__).with_name("medicine_packs.csv")
_LIVING = re.compile(
    r"\b(person|people|(wo)?m[ae]n|boys?|girls?|child(ren)?|kids?|bab(y|ies)|lady|guy|someone|"
    r"players?|crowd|dogs?|cats?|birds?|horses?|cows?|sheep|bears?|elephants?|animals?)\b",
    re.IGNORECASE,
)

# By model, and then by the photo's file name.
Captions = Mapping[str, Mapping[str, str]]


def caption_folder(folder: Path, models: Sequence[str]) -> Captions:
    paths = sorted(path for path in folder.iterdir() if is_photo_name(path.name))
    rows = Engine(models, cache=True, until="caption").rows(map(Request, paths))
    return {
        model: {
            path.name: row.caption.text
            for path, row in zip(paths, rows[at :: len(models)], strict=True)
        }
        for at, model in enumerate(models)
    }


def dark_rooms(lit: Captions, dark: Captions, first: str) -> list[list[str]]:
    """A dark photo's caption is scored against the same model's caption of its lit twin."""
    names = list(lit[first])
    # Toys and pictures are real, so it is an invention only if no model saw one in the light.
    is_empty = [not any(_LIVING.search(each[name]) for each in lit.values()) for name in names]
    cider, invents = {}, {}
    for model in lit:
        own = References([[lit[model][name]] for name in names])
        cider[model] = own.measure([dark[model][name] for name in names]).cider_of_each
        said = [bool(_LIVING.search(dark[model][name])) for name in names]
        invents[model] = np.logical_and(said, is_empty) * 1.0
    return [
        [
            model,
            _cell(mean_estimate(cider[model]), ".0f"),
            _cell(mean_estimate(cider[model], cider[first]), ".2f"),
            f"{invents[model].sum():.0f} of {sum(is_empty)}",
        ]
        for model in lit
    ]


def printed_names() -> dict[str, str]:
    with _PACKS.open(encoding="utf-8", newline="") as table:
        return {row["image"]: row["names"] for row in csv.DictReader(table)}


def is_named(texts: Mapping[str, str], printed: Mapping[str, str]) -> NDArray[np.bool_]:
    """A pack counts if the first word of one of its names is in the caption, spelt right."""
    return np.array(
        [
            any(_words(name)[0] in _words(texts[image]) for name in names.split("|"))
            for image, names in printed.items()
        ]
    )


def names_read(captions: Captions, printed: Mapping[str, str], first: str) -> list[list[str]]:
    read = {model: is_named(texts, printed) for model, texts in captions.items()}
    return [
        [
            model,
            f"{each.sum()} of {len(each)}",
            _cell(mean_estimate((1.0 * each - read[first]) * len(each)), "+.0f"),
        ]
        for model, each in read.items()
    ]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{2,}", text.casefold())


def _cell(estimate: Estimate, style: str) -> str:
    return f"{estimate.value:{style}} ({estimate.low:{style}} to {estimate.high:{style}})"


@click.command(help=__doc__)
@click.option("--low-light", required=True, type=Path, help="A folder with dark/ and normal/.")
@click.option("--medicines", required=True, type=Path, help="The test photos of medicine packs.")
def main(low_light: Path, medicines: Path) -> None:
    folders = {"lit": low_light / "normal", "dark": low_light / "dark", "packs": medicines}
    captions = {k: caption_folder(v, [*DEFAULT_PAIR, UNTUNED]) for k, v in folders.items()}
    baseline = DEFAULT_PAIR[0]
    headings = [
        "Model",
        "CIDEr, dark against lit",
        "Times baseline's",
        "Invents a person or animal",
    ]
    click.echo(tabulate(dark_rooms(captions["lit"], captions["dark"], baseline), headings))
    rows = names_read(captions["packs"], printed_names(), baseline)
    click.echo("\n" + tabulate(rows, ["Model", "Names read", "Minus baseline's"]))


if __name__ == "__main__":
    main()
