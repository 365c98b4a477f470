"""How often a wrong dose or amount reaches the user, on drawn labels under rising blur."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
from PIL import Image

from qacap.caption import Caption
from qacap.engine import Engine, Request
from qacap.models.checkpoint import DEFAULT_PAIR
from qacap.photos.staged_flaws import blur_by
from qacap.tables import Table
from scripts.measure import counts
from scripts.photos.drawn_labels import save_labels

_BLURS = (0, 0.002, 0.004, 0.008, 0.014)


@dataclass(frozen=True)
class Blur:
    share: float
    kind = "blur"

    def apply(self, photo: Image.Image) -> Image.Image:
        return blur_by(photo, self.share)


def numbers(text: str | None) -> set[str]:
    return set(re.findall(r"\d+(?:\.\d+)?", text or ""))


def row(name: str, results: list[tuple[Caption, str]]) -> list[str]:
    return [
        f"{name} ({len(results)})",
        counts.count([bool(numbers(caption.text) - {truth}) for caption, truth in results]),
        counts.count([bool(numbers(caption.message) - {truth}) for caption, truth in results]),
        str(sum(truth in numbers(caption.text) for caption, truth in results)),
        str(sum(truth in numbers(caption.message) for caption, truth in results)),
        str(sum(caption.verdict == "show" for caption, _ in results)),
    ]


@click.command(help=__doc__)
@click.option("--count", default=20, show_default=True)
@click.option("--seed", default=0, show_default=True, help="Seed 1 is for choosing settings.")
@click.option("--output", type=Path, default="runs/labels", help="Labels and captions go here.")
@click.option("--model", "models", multiple=True, default=DEFAULT_PAIR, show_default=True)
def main(count: int, seed: int, output: Path, models: Sequence[str]) -> None:
    truths = save_labels(output, count, seed)
    engine, by_blur = Engine(models, cache=True, log_folder=output), {}
    for blur in map(Blur, _BLURS):
        by_blur[f"{blur.share:.1%}"] = [
            (each.caption, truth)
            for path, truth in truths.items()
            for each in engine.rows([Request(path, blur)])
        ]
    by_blur["all"] = [each for results in by_blur.values() for each in results]
    header = ["Blur (captions)", "Wrong, written", "Wrong, told", "Right, written", "Right, told"]
    rows = [row(name, results) for name, results in by_blur.items()]
    click.echo(Table(f"Numbers, by {' and '.join(models)}", [*header, "Unhedged"], rows).as_text())


if __name__ == "__main__":
    main()
