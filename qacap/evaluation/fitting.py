"""Fitting a calibration to examples."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from qacap.errors import QacapError
from qacap.evaluation.examples import Example
from qacap.evidence.flaw_detector import CURRENT_DETECTOR
from qacap.metrics.risk import Outcome
from qacap.safety.calibration import Scale
from qacap.safety.signals import CURRENT_VERSIONS, Signals

FEWEST_OF_EACH = 3
_FOLDS = 10

Labelled = Sequence[tuple[Signals, bool]]


def fit_captions(examples: Sequence[Example]) -> tuple[Scale, list[Outcome]]:
    """Also gives each example's confidence by a fit that has not seen it."""
    labelled = [(each.signals, each.right) for each in examples]
    rights = [each.right for each in examples]
    fewest = min(rights.count(True), rights.count(False))
    if fewest < FEWEST_OF_EACH:
        raise QacapError(
            f"{rights.count(True)} of {len(rights)} captions are right. A calibration needs at "
            f"least {FEWEST_OF_EACH} right ones and {FEWEST_OF_EACH} wrong ones. Give more photos."
        )
    held_out = []
    folds = StratifiedKFold(min(_FOLDS, fewest), shuffle=True, random_state=0)
    for seen, unseen in folds.split(rights, rights):
        scale = _fit([labelled[at] for at in seen])
        held_out += [(round(scale.chance(labelled[at][0]), 3), rights[at]) for at in unseen]
    return _fit(labelled), sorted(held_out)


def fit_words(examples: Sequence[Example]) -> Scale | None:
    words = [word for each in examples for word in each.words]
    return _fit(words) if len({right for _, right in words}) == 2 else None


def _fit(labelled: Labelled) -> Scale:
    names = list(labelled[0][0])
    table = np.array([[signals[name] for name in names] for signals, _ in labelled])
    scaler = StandardScaler().fit(table)
    model = LogisticRegression(max_iter=1000)
    model.fit(scaler.transform(table), [right for _, right in labelled])
    weights = model.coef_[0] / scaler.scale_
    intercept = float(model.intercept_[0] - weights @ scaler.mean_)
    return Scale(
        flaw_detector=CURRENT_DETECTOR,
        signal_versions=CURRENT_VERSIONS,
        intercept=intercept,
        weights=dict(zip(names, weights.tolist(), strict=True)),
    )
