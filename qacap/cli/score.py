"""`qacap score`."""

import gc
import json
from pathlib import Path
from typing import Any

import click

from qacap.metrics.titles import TITLES

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.option(
    "--references",
    type=_FILE,
    required=True,
    help="Captions in COCO's or VizWiz's layout, or {id: [captions]}.",
)
@click.option(
    "--predictions",
    metavar="FILE",
    required=True,
    help="COCO results, a table, or what qacap writes. FILE#SYSTEM picks one of several systems.",
)
@click.option(
    "--baseline", metavar="FILE", help="Predictions for the same images, to compare with."
)
@click.option("--meteor", is_flag=True, help="Add METEOR, which needs Java and pycocoevalcap.")
@click.option("--spice", is_flag=True, help="Add SPICE, which also needs Stanford CoreNLP.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def score(
    references: Path,
    predictions: str,
    baseline: str | None,
    meteor: bool,
    spice: bool,
    as_json: bool,
) -> None:
    """Score captions with BLEU, ROUGE-L, CIDEr-D and the rates of invention."""
    from qacap.evaluation.scoring import score_file

    # Scoring keeps millions of small objects and frees few, so looking for garbage is wasted.
    gc.disable()
    try:
        figures = score_file(references, predictions, baseline, meteor, spice).figures
    finally:
        gc.freeze()
        gc.enable()
    click.echo(json.dumps(figures) if as_json else _text(figures))


def _text(results: dict[str, Any]) -> str:
    rows = [["", "Score (95% interval)"]]
    if "baseline" in results:
        rows[0] += ["Baseline", "Difference (paired)"]
    for name in results["intervals"]:
        rows.append([TITLES[name], _cell(results, name)])
        if "baseline" in results:
            rows[-1] += [_cell(results["baseline"], name), _cell(results["difference"], name, "+")]
    # A line that is copied alone must still say how many images its score leaves out.
    share = f"on {results['coverage']:.1%} of the images"
    rows = [[*row, share if at else "Coverage"] for at, row in enumerate(rows)]
    width = max(len(row[0]) for row in rows) + 2
    table = [f"{title:{width}}{''.join(f'{cell:26}' for cell in cells)}" for title, *cells in rows]
    empty = results["empty_predictions"]
    misses = f" {empty:,} had an empty prediction." if empty else ""
    return "\n".join(
        [
            *map(str.rstrip, table),
            f"Scored {results['images']:,} of {results['referenced_images']:,} referenced images "
            f"({results['coverage']:.1%}).{misses}",
            *_people(results),
            f"Signature: {results['signature']}",
        ]
    )


def _cell(figures: dict[str, Any], name: str, sign: str = "") -> str:
    low, high = figures["intervals"][name]
    return f"{figures[name]:{sign}z.1f} ({low:{sign}z.1f} to {high:{sign}z.1f})"


def _people(results: dict[str, Any]) -> list[str]:
    if "people" not in results:
        return []
    objects, names = (results["people"][name] for name in ("invented_objects", "invented_names"))
    return [
        f"By the same rules, {objects:.0f}% of the references invent an object "
        f"and {names:.0f}% a name."
    ]
