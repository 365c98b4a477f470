"""Which signals earn their place in the confidence, by cross-validation on dev captions.

Each signal in use is left out in turn, and each candidate below is added in turn. The values are
kept in `--output`, so a second run only fits and reports.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from math import log
from pathlib import Path
from typing import Any

import click
from PIL import ImageOps
from torch.nn.functional import normalize
from tqdm import tqdm

from qacap.caption import Caption
from qacap.data import read_split
from qacap.engine import Engine, Request
from qacap.evaluation.calibration_examples import Example, mixed_views
from qacap.evaluation.fitting import fit_captions
from qacap.evaluation.rightness import is_right
from qacap.evidence.flaw_detector import load_detector
from qacap.evidence.gathering import gather_evidence, printed_lines
from qacap.metrics.risk import auroc, risk_ratio
from qacap.models.encoders.siglip_regions import Regions
from qacap.models.encoders.siglip_text import embed_text
from qacap.models.features import FeatureCache
from qacap.models.runtime.precision import Runtime
from qacap.photos.noise import Change, open_view
from qacap.safety.signals import GRAMMAR, SIGNALS, Signals, bounded
from qacap.tables import Table, share

Row = dict[str, Any]


class Candidates:
    """Signals that qacap does not use, for one view of a photo."""

    def __init__(self, features: FeatureCache, path: Path, change: Change | None) -> None:
        view = open_view(path, change)
        moved = ImageOps.mirror(ImageOps.crop(view, min(view.size) // 16))
        self._regions = normalize(features.get(path, change).float().cpu(), dim=1)  # (50, 768)
        self._moved = normalize(Regions(Runtime.best()).encode(moved)[0].float().cpu(), dim=0)

    def measure(self, caption: Caption) -> dict[str, Signals]:
        text, whole = embed_text(caption.text), self._regions[0]
        content = [word for word in caption.words if not GRAMMAR.fullmatch(word.text)]
        surprises = [-log(bounded(word.confidence)) for word in content] or [0.0]
        fits = [self._regions @ embed_text(phrase) for phrase in _phrases(caption.text)]
        return {
            "least sure word": {"most_surprise": max(surprises), "surprise": sum(surprises)},
            "length": {"word_count": log(1 + len(caption.text))},
            "content words": {"content_words": log(1 + len(content))},
            "phrases": {
                "worst_phrase": min(float(fit[0]) for fit in fits),
                "worst_phrase_in_any_region": min(float(fit.max()) for fit in fits),
                "mean_phrase": sum(float(fit[0]) for fit in fits) / len(fits),
            },
            "stability": {
                "same_photo": float(whole @ self._moved),
                "fit_to_moved_photo": float(text @ self._moved),
            },
        }


def _phrases(text: str) -> list[str]:
    runs = groupby(text.strip(".").split(), key=lambda word: bool(GRAMMAR.fullmatch(word)))
    return [" ".join(run) for is_grammar, run in runs if not is_grammar] or [text]


def measure_rows(models: Sequence[str], folder: Path, limit: int) -> Iterator[Row]:
    """The views are those of `qacap calibrate`, so the two share their captions."""
    engine = Engine(models, cache=True, until="caption")
    features = FeatureCache(Regions(Runtime.best()))
    for change, photos in tqdm(mixed_views(read_split(folder, "dev", limit)).items(), folder.name):
        for photo in photos:
            evidence = gather_evidence(photo.path, change)
            candidates = Candidates(features, photo.path, change)
            printed = printed_lines(photo.path)
            for row in engine.rows([Request(photo.path, change)]):
                model, caption = row.system.name, row.caption
                used = {n: f(caption, evidence, load_detector()) for (n, _), f in SIGNALS.items()}
                yield {
                    "model": model,
                    "image": photo.path.name,
                    "change": repr(change),
                    "text": caption.text,
                    "words": [word.confidence for word in caption.words],
                    "right": is_right(caption.text, photo.captions, printed),
                    "signals": used | candidates.measure(caption),
                }


def compare(model: str, rows: Sequence[Row]) -> Table:
    used = [name for name, _ in SIGNALS]
    choices = {"In use": used}
    choices |= {f"Without {name}": [each for each in used if each != name] for name in used}
    choices |= {f"With {name}": [*used, name] for name in rows[0]["signals"] if name not in used}
    lines = []
    for title, names in choices.items():
        values = ({k: v for name in names for k, v in row["signals"][name].items()} for row in rows)
        rights = (row["right"] for row in rows)
        _, outcomes = fit_captions(
            [Example(*each, []) for each in zip(values, rights, strict=True)]
        )
        figures = auroc(outcomes), risk_ratio(outcomes, 0.7)
        lines.append([title, *(share(figure, len(rows)) for figure in figures)])
    return Table(
        f"{model}, {len(rows)} captions", ["Signals", "AUROC", "Errors left at 70%"], lines
    )


@click.command(help=__doc__)
@click.option("--model", "models", multiple=True, required=True)
@click.option("--data", multiple=True, required=True, type=Path)
@click.option("--limit", default=500, show_default=True, help="Photos from each folder.")
@click.option("--output", type=Path, default="runs/signals.json", show_default=True)
def main(models: Sequence[str], data: Sequence[Path], limit: int, output: Path) -> None:
    if not output.exists():
        measured = [row for folder in data for row in measure_rows(models, folder, limit)]
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(json.dumps(measured, default=float), "utf-8")
    rows = json.loads(output.read_bytes())
    for model in models:
        click.echo(compare(model, [row for row in rows if row["model"] == model]).as_text())


if __name__ == "__main__":
    main()
