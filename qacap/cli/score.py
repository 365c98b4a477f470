"""`qacap score`."""

import json
from pathlib import Path
from typing import Any

import click

from qacap.cli import options
from qacap.metrics.titles import TITLES, peoples_inventions
from qacap.tables import one_line

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.option(
    "--references",
    type=_FILE,
    required=True,
    help="Captions in COCO's or VizWiz's layout, {id: [captions]}, or VizWiz-VQA's file.",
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
@options.task
@options.meteor
@options.spice
@options.as_json("Print one JSON object for each system.")
def score(as_json: bool, **asked: Any) -> None:
    """Score captions by CIDEr-D, BLEU, ROUGE-L and inventions, or answers by their accuracy."""
    from qacap.evaluation.scoring import score_file

    figures = [each.figures for each in score_file(**asked)]
    click.echo("\n".join(map(json.dumps, figures)) if as_json else "\n\n".join(map(_text, figures)))


def _text(results: dict[str, Any]) -> str:
    rows = [[one_line(results.get("system", "")), "Score (95% interval)"]]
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
            *_yardstick(results),
            f"Signature: {results['signature']}",
        ]
    )


def _cell(figures: dict[str, Any], name: str, sign: str = "") -> str:
    if name not in figures:
        return "none"
    low, high = figures["intervals"][name]
    return f"{figures[name]:{sign}z.1f} ({low:{sign}z.1f} to {high:{sign}z.1f})"


def _yardstick(results: dict[str, Any]) -> list[str]:
    if "declining" in results:
        return [
            *(
                f"Answer type {kind} ({each['images']:,}): accuracy {_cell(each, 'accuracy')}, "
                f"with {each['answered']:.1f}% answered."
                for kind, each in results["answer_types"].items()
            ),
            f"Always declining has an accuracy of {_cell(results['declining'], 'accuracy')}.",
            "An answer is wrong, and a number is invented, if nobody gave it. No photo was read.",
        ]
    if "people" not in results:
        return []
    objects, names = (results["people"][name] for name in ("invented_objects", "invented_names"))
    return [peoples_inventions(objects, names)]
