"""Whether planned studies reach their power, and whether a judge's corrected intervals hold.

Both are measured on simulated answers, by the report's own code.
"""

import math
from itertools import combinations
from typing import Any

import click
import numpy as np
from tabulate import tabulate

from qacap import study
from qacap.metrics.intervals import Estimate, Floats
from qacap.metrics.ngrams import Integers
from qacap.study.planning import Plan
from qacap.study.statistics.arrays import Items
from qacap.study.statistics.judge_results import judge_results
from qacap.study.statistics.measure_results import rating_results
from qacap.study.statistics.measures import Measure
from qacap.study.statistics.preferences import preference_results
from scripts.measure.interval_coverage import HARM, NAMES, RUBRIC, Scenario, World, answers_of

PLANS: list[dict[str, Any]] = [
    {"win_rate": 0.6, "independent": True},
    {"win_rate": 0.6},
    {"win_rate": 0.7},
    {"win_rate": 0.55, "power": 0.9},
    {"win_rate": 0.6, "systems": 3, "raters_per_item": 1},
    {"win_rate": 0.6, "rater_likeness": 0.05, "items_per_rater": 40},
    {"difference": 0.3},
    {"difference": 0.5, "systems": 3, "raters_per_item": 5},
    {"difference": 0.1, "protocol": "harm"},
]
VOTE = Measure("vote", "", "preference")
_THRESHOLDS = {"rubric": ([-2.1, -1.1, -0.1, 1.1], [1, 2, 3, 4, 5]), "harm": ([-2.3], [1, 0])}
_MEASURES = {"vote": VOTE, "rubric": RUBRIC, "harm": HARM}


def power_reached(plan: Plan, studies: int) -> float:
    """The share of studies of this size whose report settles the first comparison rightly."""
    draw = np.random.default_rng(plan.judgements)
    return float(np.mean([_shows_the_effect(plan, draw) for _ in range(studies)]))


def _shows_the_effect(plan: Plan, draw: np.random.Generator) -> bool:
    given, names = plan.assumptions, NAMES[: plan.assumptions.systems]
    alone = [(each, each) for each in range(len(names))]
    sides = np.array([*combinations(range(len(names)), 2)] if given.is_vote else alone)
    items = np.repeat(np.arange(plan.photos * len(sides)), given.raters_per_item)
    photos, kinds = np.divmod(items, len(sides))
    a, b = sides[kinds].T
    raters = _share_out(plan.photos * len(sides), given.raters_per_item, plan.raters, draw)
    # Plus or minus one deviation, so that a chance stays between 0 and 1.
    by_item = math.sqrt(given.photo_likeness) * draw.choice([-1, 1], items.max() + 1)[items]
    tastes = draw.normal(0, math.sqrt(given.rater_likeness), (plan.raters, len(sides)))
    alike = given.spread * (by_item + tastes[raters, kinds])
    is_swapped = draw.random(len(items)) < 0.5
    if given.is_vote:
        loses = draw.random(len(items)) > 0.5 + given.gap + alike
        votes = answers_of(photos, a, b, loses.astype(np.int64), raters, is_swapped, items)
        found = preference_results(votes, Items(photos, 0 * photos, a, b, items < 0), names)
    else:
        means = 0.5 + given.gap * ((a == 0) - 0.5) + alike
        if given.spread == 0.5:
            values: Floats = (draw.random(len(items)) < means).astype(float)
        else:
            # A third of the rest is each rater's leniency, which the plan takes for noise.
            rest = given.spread * math.sqrt((1 - given.photo_likeness - given.rater_likeness) / 3)
            leniency = draw.normal(0, rest, plan.raters)[raters]
            values = means + leniency + draw.normal(0, rest * math.sqrt(2), len(items))
        scale = Measure("scale", "", "scale", "interval", bounds=(-20, 20))
        found = rating_results(
            answers_of(photos, a, b, values, raters, is_swapped, items), scale, names
        )
    return found.comparisons[0].outlook.state == "above"


def _share_out(items: int, quota: int, raters: int, draw: np.random.Generator) -> Integers:
    """Each rater does as much as any other, and no item has one rater twice."""
    first = draw.permutation(items) % raters
    teams: Integers = (first[:, None] + draw.choice(raters, quota, replace=False)) % raters
    return teams.ravel()


def corrected_coverage(
    measure: str, photos: int, rated: int, judge_noise: float, studies: int
) -> dict[str, float]:
    """How often each kind of interval holds what people would say, and how wide it is.

    The judge sees each caption's quality through noise, and it favours the first system.
    """
    truth = _estimates(measure, 30_000, 30_000, judge_noise, np.random.default_rng(0), 30_000)
    draw, hits, widths = np.random.default_rng([photos, rated]), [], []
    for _ in range(studies):
        found = _estimates(measure, photos, rated, judge_noise, draw, raters=15)
        for key, figures in found.items():
            ends = np.array([[each.low, each.high] for each in figures], dtype=float)
            if not np.isnan(ends).any():
                hits.append(
                    (ends[:, 0] <= truth[key][1].value) & (truth[key][1].value <= ends[:, 1])
                )
                widths.append(ends[:, 1] - ends[:, 0])
    covered, wide = np.mean(hits, axis=0), np.mean(widths, axis=0)
    return {
        **dict(zip(("model alone", "people alone", "corrected"), covered.tolist(), strict=True)),
        "width against people's": float(wide[2] / wide[1]),
    }


def _estimates(
    measure: str, photos: int, rated: int, noise: float, draw: np.random.Generator, raters: int
) -> dict[tuple[str, str | None], tuple[Estimate, Estimate, Estimate]]:
    world = World(Scenario(photos, raters), draw)
    seen = world.quality + np.array([0.8, 0, 0]) + draw.normal(0, noise, world.quality.shape)
    if measure == "vote":
        people, items = world.votes()
        units = np.repeat(np.flatnonzero(~items.identical), 2)
        at, a, b = items.photos[units], items.systems[units], items.rivals[units]
        swapped = np.arange(len(units)) % 2 == 1
        loses = seen[at, a] - seen[at, b] < np.where(swapped, 0.5, -0.5)
        judged = answers_of(at, a, b, loses.astype(np.int64), 0 * at, swapped, units)
    else:
        thresholds, values = _THRESHOLDS[measure]
        people, units = world.ratings(thresholds, values), np.arange(3 * photos)
        at, a = np.divmod(units, 3)
        said = np.array(values)[np.digitize(seen.ravel(), thresholds)]
        judged = answers_of(at, a, a, said, 0 * at, units < 0, units)
        items = Items(at, 0 * at, a, a, units < 0)
    # People rate a random sample of the items.
    people = people.where((draw.random(3 * photos) < rated / photos)[people.units])
    found = judge_results(judged, people, items, _MEASURES[measure], NAMES, len(people))
    return {(e.system, e.rival): (e.model, e.people, e.corrected) for e in found.estimates}


@click.command()
@click.option("--studies", type=click.IntRange(min=10), default=1000, show_default=True)
def main(studies: int) -> None:
    """Print the power that each plan reaches, and the coverage of corrected intervals."""
    plans = [(known, study.plan(**known)) for known in PLANS]
    rows = [
        [known, plan.photos, plan.raters, plan.judgements, plan.power, power_reached(plan, studies)]
        for known, plan in plans
    ]
    header = ["Plan", "Photos", "Raters", "Judgements", "Stated power", "Reached"]
    click.echo(tabulate(rows, header, "github", floatfmt=".3f"))
    coverages = [
        {"question": measure, "rated": rated, "judge's noise": noise}
        | corrected_coverage(measure, 400, rated, noise, studies // 2)
        for measure in _MEASURES
        for rated, noise in ((25, 0.5), (80, 0.5), (80, 5))
    ]
    click.echo(tabulate(coverages, "keys", "github", floatfmt=".3f"))


if __name__ == "__main__":
    main()
