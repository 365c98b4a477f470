"""Fitting a calibration's scales to examples, afresh or as an update of an earlier one."""

from collections.abc import Callable, Sequence
from math import log

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler

from qacap.errors import QacapError
from qacap.evaluation.calibration_examples import Example
from qacap.evidence.flaw_detector import CURRENT_DETECTOR
from qacap.metrics.risk import Outcome
from qacap.safety.calibration import Scale
from qacap.safety.signals import ANSWER_VERSIONS, CURRENT_VERSIONS, Signals

FEWEST_CAPTIONS, FEWEST_OF_EACH = 30, 5
_FOLDS = 10
# Stored confidences are rounded to three places, so this is as near to certain as they get.
_NEAREST_TO_CERTAIN = 0.0005

# Signals, what they should predict, and the example that they are from.
Labelled = Sequence[tuple[Signals, bool, Example]]
Chance = Callable[[Example], float]


def can_fit(examples: Sequence[Example]) -> bool:
    """Whether there are enough of each kind, on enough photos, for every fold to have both."""
    groups = _groups(examples)
    kinds = [{g for g, e in zip(groups, examples, strict=True) if e.right == k} for k in (0, 1)]
    return len(examples) >= FEWEST_CAPTIONS and min(map(len, kinds)) >= FEWEST_OF_EACH


def fit_captions(examples: Sequence[Example]) -> tuple[Scale, list[Outcome]]:
    """Also gives each example's confidence by a fit that has not seen its photo."""
    if not can_fit(examples):
        noun = "captions" if examples[0].unanswerable is None else "answers"
        raise QacapError(
            f"{sum(each.right for each in examples)} of {len(examples)} {noun} are right. A "
            f"first calibration needs at least {FEWEST_CAPTIONS} {noun}, with right ones for "
            f"{FEWEST_OF_EACH} photos and wrong ones for {FEWEST_OF_EACH}. Give more photos."
        )

    def fit(seen: Sequence[Example]) -> Chance:
        if len({each.right for each in seen}) == 1:
            return lambda _: float(seen[0].right)
        scale = _fit([(each.signals, each.right, each) for each in seen])
        return lambda example: scale.chance(example.signals)

    return _fit([(e.signals, e.right, e) for e in examples]), _held_out(examples, fit)


def fit_words(examples: Sequence[Example]) -> Scale | None:
    return _fit_if_mixed([(*word, each) for each in examples for word in each.words])


def fit_unanswerable(examples: Sequence[Example]) -> Scale | None:
    return _fit_if_mixed([(each.signals, bool(each.unanswerable), each) for each in examples])


def update_captions(
    scale: Scale, earlier: Sequence[Outcome], examples: Sequence[Example]
) -> tuple[Scale, list[Outcome], list[Outcome]]:
    """Shift and stretch a scale, as far as the examples outweigh the captions that it rests on.

    Also gives those `earlier` captions' new confidences, and each example's held-out one.
    """

    def adjustment(seen: Sequence[Example]) -> tuple[float, float]:
        # An earlier caption counts as right by its confidence, so alone they change nothing.
        points = [(chance, True, chance) for chance, _ in earlier]
        points += [(chance, False, 1 - chance) for chance, _ in earlier]
        points += [(each.present_chance, each.right, each.weight) for each in seen]
        chances, rights, weights = zip(*points, strict=True)
        model = LogisticRegression(C=1e4).fit([[_odds(each)] for each in chances], rights, weights)
        return float(model.coef_[0, 0]), float(model.intercept_[0])

    def adjusted(chance: float, slope: float, shift: float) -> float:
        return float(1 + np.tanh((slope * _odds(chance) + shift) / 2)) / 2

    def fit(seen: Sequence[Example]) -> Chance:
        found = adjustment(seen)
        return lambda example: adjusted(example.present_chance, *found)

    slope, shift = adjustment(examples)
    weights = {name: slope * weight for name, weight in scale.weights.items()}
    changes = {"weights": weights, "intercept": slope * scale.intercept + shift}
    moved = [(round(adjusted(chance, slope, shift), 3), right) for chance, right in earlier]
    return scale.model_copy(update=changes), moved, _held_out(examples, fit)


def _held_out(
    examples: Sequence[Example], fit: Callable[[Sequence[Example]], Chance]
) -> list[Outcome]:
    """In the examples' order. All of a photo's captions are left out together."""
    groups, chances = _groups(examples), dict[int, float]()
    folds = min(_FOLDS, len(set(groups)))
    splits = (
        GroupKFold(folds).split(groups, groups=groups) if folds > 1 else [([], range(len(groups)))]
    )
    for seen, unseen in splits:
        chance = fit([examples[at] for at in seen])
        chances |= {at: round(chance(examples[at]), 3) for at in unseen}
    return [(chances[at], each.right) for at, each in enumerate(examples)]


def _groups(examples: Sequence[Example]) -> list[str]:
    return [each.photo or str(at) for at, each in enumerate(examples)]


def _odds(chance: float) -> float:
    chance = min(max(chance, _NEAREST_TO_CERTAIN), 1 - _NEAREST_TO_CERTAIN)
    return log(chance / (1 - chance))


def _fit_if_mixed(labelled: Labelled) -> Scale | None:
    return _fit(labelled) if len({right for _, right, _ in labelled}) == 2 else None


def _fit(labelled: Labelled) -> Scale:
    signals, rights, examples = zip(*labelled, strict=True)
    names = list(signals[0])
    table = np.array([[each[name] for name in names] for each in signals])
    scaler = StandardScaler().fit(table)
    model = LogisticRegression(max_iter=1000)
    model.fit(scaler.transform(table), rights, [each.weight for each in examples])
    weights = model.coef_[0] / scaler.scale_
    intercept = float(model.intercept_[0] - weights @ scaler.mean_)
    ranges = zip(table.min(axis=0).tolist(), table.max(axis=0).tolist(), strict=True)
    return Scale(
        flaw_detector=CURRENT_DETECTOR,
        signal_versions=CURRENT_VERSIONS if examples[0].unanswerable is None else ANSWER_VERSIONS,
        intercept=intercept,
        weights=dict(zip(names, weights.tolist(), strict=True)),
        ranges=dict(zip(names, ranges, strict=True)),
    )
