"""What a blind user is told of test photos of medicine packs and cartons.

The packs are scored against medicine_packs.csv, which is model-labelled: a model transcribed the
photos without seeing qacap's reading of them. A strength is listed where its unit is printed too.
"""

import csv
from collections.abc import Sequence
from pathlib import Path

import click
from tqdm import tqdm

from qacap.caption import Caption
from qacap.data import read_split
from qacap.engine import Checker, Engine, Request
from qacap.evidence.gathering import gather_evidence
from qacap.language.claims import DOSE
from qacap.models.checkpoint import UNTUNED
from qacap.safety.flaws import likely
from qacap.safety.stakes import topic_to_warn_of
from qacap.safety.witnesses import is_in
from qacap.text_table import Table
from scripts.measure.counts import count

_PACKS = Path(__file__).with_name("medicine_packs.csv")
# Also model-labelled: a finger or the carton's angle hides some or all of the brand.
_BRAND_HIDDEN = {89, 91, 95, 96, 98, 99, 103, 104, 111, 116, 119, 120}
# It is long, so it leaves the label the fewest words.
_WRONG_CAPTION = "A thick book with a white cover lying on a wooden table."

Figures = dict[str, Sequence[bool]]


def tell(model: str | None, photos: Sequence[Path], texts: Sequence[str] = ()) -> list[Caption]:
    written = [Caption(text) for text in texts or [_WRONG_CAPTION] * len(photos)]
    if model:
        return [row.caption for row in Engine([model], cache=True).rows(map(Request, photos))]
    check = Checker(UNTUNED)
    pairs = zip(tqdm(photos, "Reading", mininterval=10), written, strict=True)
    return [check(caption, gather_evidence(photo)) for photo, caption in pairs]


def rows_of(table: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(table.read_text("utf-8").splitlines()))


def says(caption: Caption, choices: str) -> bool:
    return any(is_in(each, [caption.message or ""]) for each in choices.split("|"))


def measure_packs(model: str | None, folder: Path, show: bool) -> Figures:
    rows = rows_of(_PACKS)
    packs = list(zip(rows, tell(model, [folder / "test" / r["image"] for r in rows]), strict=True))
    for row, caption in packs if show else ():
        click.echo(f"{row['image']}: {caption.message}")

    def has_wrong_strength(row: dict[str, str], caption: Caption) -> bool:
        told = (each[0] for each in DOSE.finditer(caption.message or ""))
        return not all(is_in(each, row["strengths"].split("|")) for each in told)

    def seen_as_turned(turned: str) -> list[bool]:
        return ["rotation" in likely(c.flaws) for row, c in packs if row["turned"] == turned]

    return {
        "Packs: name told": [says(c, row["names"]) for row, c in packs],
        "Packs: strength told": [says(c, row["strengths"]) for row, c in packs if row["strengths"]],
        "Packs: a wrong strength told": [has_wrong_strength(*each) for each in packs],
        "Packs: medicine warning": [topic_to_warn_of(c) == "medicine" for _, c in packs],
        "Turned packs seen as turned": seen_as_turned("yes"),
        "Upright packs seen as turned": seen_as_turned("no"),
        "Packs: message over 50 words": [len((c.message or "").split()) > 50 for _, c in packs],
    }


def measure_cartons(model: str | None, folder: Path, show: bool) -> Figures:
    rows = [row for row in rows_of(folder / "labels.csv") if row["image"].startswith("test/")]
    told = tell(model, [folder / row["image"] for row in rows])
    for row, caption in zip(rows, told, strict=True) if show else ():
        click.echo(f"{row['image']}: {caption.message}")
    named = {
        int(Path(r["image"]).stem): says(c, r["brand"]) for r, c in zip(rows, told, strict=True)
    }
    return {
        "Cartons: brand told": list(named.values()),
        "Cartons: brand told, where it is in view": [
            named[at] for at in named.keys() - _BRAND_HIDDEN
        ],
    }


def measure_scenes(folder: Path, limit: int) -> Figures:
    """A person's caption stands in for the model's, which saves most of the time."""
    photos = read_split(folder, "test", limit)
    told = tell(None, [each.path for each in photos], [each.captions[0] for each in photos])
    return {
        "Scenes: medicine warning": [topic_to_warn_of(each) == "medicine" for each in told],
        "Scenes: any warning": [bool(topic_to_warn_of(each)) for each in told],
        "Scenes seen as turned": ["rotation" in likely(each.flaws) for each in told],
    }


@click.command(help=__doc__)
@click.option("--model", help="Left out, every pack gets one wrong caption, which is no help.")
@click.option("--medicines", type=Path, help="Holds test/, with the packs.")
@click.option("--groceries", type=Path, help="Holds labels.csv and test/, with the cartons.")
@click.option("--scenes", type=Path, help="Flickr8k, on which a warning is a false alarm.")
@click.option("--limit", default=80, show_default=True, help="How many scenes.")
@click.option("--show", is_flag=True, help="Print each message too.")
def main(
    model: str | None,
    medicines: Path | None,
    groceries: Path | None,
    scenes: Path | None,
    limit: int,
    show: bool,
) -> None:
    figures = measure_packs(model, medicines, show) if medicines else {}
    figures |= measure_cartons(model, groceries, show) if groceries else {}
    figures |= measure_scenes(scenes, limit) if scenes else {}
    rows = [[name, count(happened)] for name, happened in figures.items()]
    click.echo(
        Table(model or "With a wrong caption", ["Measure", "Photos (95% interval)"], rows).as_text()
    )


if __name__ == "__main__":
    main()
