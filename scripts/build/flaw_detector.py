"""Train a flaw detector on people's votes, and on photos with camera noise and staged flaws.

It prints the new detector's file. Put that name in `CURRENT_DETECTOR` to use it.
"""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import binom
from tqdm import tqdm

from qacap.data.photo import FLAWS
from qacap.data.vizwiz import VOTES_FOR_A_FLAW, WORKERS
from qacap.evidence.flaw_detector import FOLDER, FlawDetector, known_detectors, load_detector
from qacap.evidence.gathering import PhotoEvidence, gather_evidence
from qacap.evidence.pixel_measures import without_table
from qacap.metrics.intervals import Floats
from scripts.photos.drawn_labels import save_labels, save_labels_on_wood, save_notes
from scripts.photos.flawed_views import (
    TRAINING_DAMAGE,
    FlawedView,
    low_light_views,
    pack_views,
    sound_views,
    spoiled,
    voted_views,
)

# Chosen by cross-validation over the training photos, and on dev.
_EMBEDDING_GAIN, _UNVOTED_WEIGHT, _KEPT_OF_START = 3, 0.3, 0.4


def training_views(
    data: Sequence[Path], vizwiz: Path, packs: Sequence[Path], dark: Path | None, limit: int
) -> list[FlawedView]:
    voted, sound = voted_views(vizwiz, "train"), sound_views(data, "train", limit // 2)
    # Mostly empty, yet easy to read, which no photo in the data sets is.
    drawn = [FlawedView(path) for path in save_labels(Path("runs/labels"), 10, seed=2)]
    notes = [FlawedView(path) for path in save_notes(Path("runs/labels"), 12)]
    wood = [FlawedView(path) for path in save_labels_on_wood(Path("runs/labels"), 16)]
    close_ups = [view for folder in packs for view in pack_views(folder / "train")[:limit]]
    # Neighbouring low-light photos are of one scene, so only some are taken.
    dim, lit = low_light_views(dark / "train") if dark else ([], [])
    # A photo that is already turned might be turned upright again.
    clear = [view for view in voted if not (view.votes["unrecognisable"] or view.votes["rotation"])]
    as_they_are = [*voted, *drawn, *notes, *wood, *close_ups[::4], *dim[::4], *lit[::4], *sound]
    return [*as_they_are, *spoiled([*drawn * 2, *clear[:limit]], TRAINING_DAMAGE)]


def fit(
    views: Sequence[FlawedView],
    evidence: Sequence[PhotoEvidence],
    start: FlawDetector | None,
) -> FlawDetector:
    measures = list(evidence[0].measures)
    table = np.array(
        [[*each.embedding, *without_table(each.measures).values()] for each in evidence]
    )
    centre, gains, width = table.mean(axis=0), 1 / table.std(axis=0), len(evidence[0].embedding)
    gains[:width] = _EMBEDDING_GAIN
    weights = np.zeros((len(FLAWS), table.shape[1]))
    if start:
        weights[:, [*range(width), *(width + measures.index(m) for m in start.measures)]] = (
            _KEPT_OF_START * start.weights
        )
    biases = np.zeros(len(FLAWS))
    importance = np.array([1 if view.votes else _UNVOTED_WEIGHT for view in views])
    for at, flaw in enumerate(FLAWS):
        has = np.array([_chance_of(flaw, view) for view in views])
        counts = importance * [flaw not in view.unknown for view in views]
        inputs, odds_so_far = (table - centre) * gains, (table - centre) @ weights[at]
        change, bias = _logistic_regression(inputs, odds_so_far, has, counts)
        weights[at] += change * gains
        biases[at] = bias - weights[at] @ centre
    flawless = table[[not view.flaws for view in views], :width].mean(axis=0)
    return FlawDetector(measures, *(x.astype(np.float32) for x in (weights, biases, flawless)))


def _chance_of(flaw: str, view: FlawedView) -> float:
    """That other voters would agree on the flaw. Thus one vote teaches something too."""
    if not view.votes:
        return flaw in view.flaws
    return float(binom.sf(VOTES_FOR_A_FLAW - 1, WORKERS, view.votes[flaw] / WORKERS))


def _logistic_regression(
    inputs: Floats, offsets: Floats, has: Floats, counts: Floats
) -> tuple[Floats, float]:
    """scikit-learn's takes no offsets. The weights have its L2 penalty, and the bias has none."""

    def loss_and_gradient(values: Floats) -> tuple[float, Floats]:
        weights, odds = values[:-1], offsets + inputs @ values[:-1] + values[-1]
        errors = counts * (expit(odds) - has)
        loss = counts @ (np.logaddexp(0, odds) - has * odds) + weights @ weights / 2
        return float(loss), np.append(errors @ inputs + weights, errors.sum())

    best = minimize(loss_and_gradient, np.zeros(inputs.shape[1] + 1), jac=True, method="L-BFGS-B").x
    return best[:-1], float(best[-1])


@click.command(help=__doc__)
@click.option("--data", multiple=True, required=True, type=Path, help="Sighted people's photos.")
@click.option("--vizwiz", required=True, type=Path)
@click.option("--packs", multiple=True, type=Path, help="Holds train/, with close-ups of packs.")
@click.option("--low-light", type=Path, help="Holds train/dark/ and train/normal/.")
@click.option("--limit", default=255, show_default=True, help="Photos to spoil.")
@click.option("--start", type=click.Choice(known_detectors()), help="Go on from its weights.")
@click.option("--output", type=Path, help="A file.  [default: beside the shipped detectors]")
def main(
    data: Sequence[Path],
    vizwiz: Path,
    packs: Sequence[Path],
    low_light: Path | None,
    limit: int,
    start: str | None,
    output: Path | None,
) -> None:
    views = training_views(data, vizwiz, packs, low_light, limit)
    evidence = [gather_evidence(v.path, v.damage, read=False) for v in tqdm(views, "Photos")]
    detector = fit(views, evidence, load_detector(start) if start else None)
    file = detector.write(output.parent if output else FOLDER)
    click.echo(file.replace(output) if output else file)


if __name__ == "__main__":
    main()
