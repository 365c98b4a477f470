"""`qacap score`."""

import json
from pathlib import Path
from typing import Any

import click

from qacap.errors import QacapError
from qacap.metrics.intervals import Estimate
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
    type=_FILE,
    required=True,
    help='[{"image_id": 1, "caption": "..."}], or {id: caption}.',
)
@click.option("--baseline", type=_FILE, help="Predictions for the same images, to compare with.")
@click.option("--meteor", is_flag=True, help="Add METEOR, which needs Java and pycocoevalcap.")
@click.option("--spice", is_flag=True, help="Add SPICE, which also needs Stanford CoreNLP.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def score(
    references: Path,
    predictions: Path,
    baseline: Path | None,
    meteor: bool,
    spice: bool,
    as_json: bool,
) -> None:
    """Score captions with BLEU, ROUGE-L and CIDEr-D."""
    from qacap.data.references import read_references
    from qacap.metrics import java, scores
    from qacap.metrics.predictions import name_ids

    java.require(meteor=meteor, spice=spice)
    captions = read_references(references)
    predicted = _read_scorable(predictions, captions)
    compared = _read_scorable(baseline, captions) if baseline else None
    if compared and (unpaired := predicted.keys() ^ compared.keys()):
        raise QacapError(
            f"A paired difference needs the same images in {predictions} and {baseline}. "
            f"Only one of them has {name_ids(unpaired)}."
        )

    # Sorted, so that the order of the files moves no interval.
    images = sorted(predicted, key=str)
    counted = scores.References([captions[image] for image in images])

    def measure(texts: dict[int | str, str]) -> list[scores.Measurements]:
        ordered = [texts[image] for image in images]
        return [java.measure(counted, ordered, meteor=meteor, spice=spice)]

    runs = measure(predicted)
    results = _figures(scores.estimate(runs))
    if compared:
        baseline_runs = measure(compared)
        results["baseline"] = _figures(scores.estimate(baseline_runs))
        results["difference"] = _figures(scores.estimate_difference(runs, baseline_runs))
    referenced = sum(map(bool, captions.values()))
    results |= {
        "images": len(images),
        "empty_predictions": len(_empty(predicted)),
        "referenced_images": referenced,
        "coverage": len(images) / referenced,
        "signature": scores.signature(counted),
    }
    click.echo(json.dumps(results) if as_json else _text(results))


def _read_scorable(file: Path, captions: dict[int | str, tuple[str, ...]]) -> dict[int | str, str]:
    """The predictions for images that have a usable reference."""
    from qacap.metrics.predictions import name_ids, read_predictions

    predicted = read_predictions(file, captions.keys())
    scorable = {image: text for image, text in predicted.items() if captions[image]}
    if left_out := predicted.keys() - scorable.keys():
        click.echo(
            f"{file}: left out {len(left_out):,} prediction(s) with no usable reference, "
            f"for {name_ids(left_out)}.",
            err=True,
        )
    if not scorable:
        raise QacapError(f"Nothing to score: no image in {file} has a usable reference.")
    if empty := _empty(scorable):
        click.echo(
            f"{file}: {len(empty):,} empty prediction(s) count as misses, for {name_ids(empty)}.",
            err=True,
        )
    return scorable


def _empty(predicted: dict[int | str, str]) -> list[int | str]:
    return [image for image, text in predicted.items() if not text.strip()]


def _figures(estimates: dict[str, Estimate]) -> dict[str, Any]:
    return {
        **{name: estimate.value for name, estimate in estimates.items()},
        "intervals": {name: [estimate.low, estimate.high] for name, estimate in estimates.items()},
    }


def _text(results: dict[str, Any]) -> str:
    rows = [["", "Score (95% interval)"]]
    if "baseline" in results:
        rows[0] += ["Baseline", "Difference (paired)"]
    for name in results["intervals"]:
        rows.append([TITLES[name], _cell(results, name)])
        if "baseline" in results:
            rows[-1] += [_cell(results["baseline"], name), _cell(results["difference"], name, "+")]
    table = [f"{title:9}{''.join(f'{cell:25}' for cell in cells)}" for title, *cells in rows]
    empty = results["empty_predictions"]
    misses = f" {empty:,} had an empty prediction." if empty else ""
    return "\n".join(
        [
            *map(str.rstrip, table),
            f"Scored {results['images']:,} of {results['referenced_images']:,} referenced images "
            f"({results['coverage']:.1%}).{misses}",
            f"Signature: {results['signature']}",
        ]
    )


def _cell(figures: dict[str, Any], name: str, sign: str = "") -> str:
    low, high = figures["intervals"][name]
    return f"{figures[name]:{sign}z.1f} ({low:{sign}z.1f} to {high:{sign}z.1f})"
