"""Train the flaw detector on synthetic flaws and on VizWiz's train votes."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from qacap.data.photo import FLAWS
from qacap.evidence.flaw_detector import FOLDER, FlawDetector
from qacap.evidence.gathering import DataSetEvidence
from qacap.photos.staged_flaws import every_damage
from scripts.photos.drawn_labels import save_labels, save_notes
from scripts.photos.flawed_views import FlawedView, real_views, synthetic_views

# Chosen by cross-validation over the training photos.
_EMBEDDING_GAIN, _REAL_WEIGHT = 5, 5
# Chosen on dev: clear photos score far below a half, and so did one fingertip in five.
_OBSCURED_ODDS = 3


@click.command(help=__doc__)
@click.option("--data", multiple=True, required=True, type=Path, help="Photos to spoil.")
@click.option("--vizwiz", required=True, type=Path)
@click.option("--limit", default=330, show_default=True, help="Photos from each folder.")
@click.option("--output", type=Path, default=FOLDER)
def main(data: Sequence[Path], vizwiz: Path, limit: int, output: Path) -> None:
    real = real_views(vizwiz, "train")[:limit]
    # Mostly empty, yet easy to read, which no photo in the data sets is.
    drawn = [FlawedView(p, None, frozenset()) for p in save_labels(Path("runs/labels"), 10, seed=2)]
    # Spoiling these too stops "looks like a close-up" from standing in for a flaw.
    spoiled = [
        FlawedView(view.path, damage, view.flaws | damage.flaws)
        for view in [*real, *drawn]
        if "unrecognisable" not in view.flaws
        for damage in every_damage(seed=1)
    ]
    # Only as they are: most flaws would leave nothing on them to see.
    notes = [FlawedView(path, None, frozenset()) for path in save_notes(Path("runs/labels"), 20)]
    views = [*real, *drawn, *notes, *spoiled, *synthetic_views(data, "train", limit)]
    source = DataSetEvidence()
    looks = [source.get(view.path, view.damage) for view in tqdm(views, "Photos")]

    table, width = (
        np.array([[*e.embedding, *e.measures.values()] for e in looks]),
        len(looks[0].embedding),
    )
    centre, gains = table.mean(axis=0), 1 / table.std(axis=0)
    gains[:width] = _EMBEDDING_GAIN
    importance = np.where(np.arange(len(views)) < len(real), _REAL_WEIGHT, 1)
    models = [
        LogisticRegression(max_iter=1000).fit(
            (table - centre) * gains, [flaw in view.flaws for view in views], importance
        )
        for flaw in FLAWS
    ]
    weights = np.vstack([model.coef_ for model in models]) * gains
    biases = np.hstack([model.intercept_ for model in models]) - weights @ centre
    biases[FLAWS.index("obscured")] += np.log(_OBSCURED_ODDS)
    flawless = table[[not view.flaws for view in views], :width].mean(axis=0)
    detector = FlawDetector(
        list(looks[0].measures), *(each.astype(np.float32) for each in (weights, biases, flawless))
    )
    click.echo(detector.write(output))


if __name__ == "__main__":
    main()
