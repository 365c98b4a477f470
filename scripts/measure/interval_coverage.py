"""How often the report's 95% intervals hold the truth, in simulated studies.

Three systems caption each photo, and three raters judge each item. A caption's quality depends on
its system, on the photo, and on chance. Raters differ in how lenient they are, which system they
like, which side they favour and how much they do. The truth is what one vast study gives.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import click
import numpy as np
from tabulate import tabulate

from qacap.metrics.intervals import Estimate, Floats
from qacap.metrics.ngrams import Integers
from qacap.study.statistics.arrays import Answers, Flags, Items
from qacap.study.statistics.measure_results import Proportion, rating_results
from qacap.study.statistics.measures import CHOICES, Measure
from qacap.study.statistics.preferences import preference_results

NAMES = ("first", "second", "third")
SKILL = np.array([0.4, 0.0, -0.4])
QUOTA = 3
IDENTICAL = 0.15
RUBRIC = Measure("rubric", "", "scale", "ordinal", bounds=(1, 5))
HARM = Measure("harm", "", "yes_no", lower_is_better=True)
Figures = dict[str, list[Estimate | None]]


@dataclass(frozen=True)
class Scenario:
    photos: int
    raters: int
    rater_effects: float = 1
    """How much raters differ, where 1 is about as much as in real ratings."""

    @property
    def title(self) -> str:
        effects = {0: " all alike", 2: " unlike"}.get(int(self.rater_effects), "")
        return f"{self.photos:,} photos, {self.raters} raters{effects}"


SCENARIOS = (
    Scenario(12, 3),
    Scenario(30, 6),
    Scenario(100, 20),
    Scenario(100, 20, rater_effects=0),
    Scenario(100, 10, rater_effects=2),
    Scenario(1000, 100),
)


class World:
    """One draw of photos and raters. Effects are in units of one answer's noise."""

    def __init__(self, scenario: Scenario, draw: np.random.Generator) -> None:
        self._draw, self._photos = draw, scenario.photos
        self.quality = SKILL + draw.normal(0, 0.6, (scenario.photos, 1))
        self.quality += draw.normal(0, 0.9, self.quality.shape)
        confidence = self.quality + draw.normal(0, 1.5, self.quality.shape)
        self.scores = {"confidence": confidence.ravel()}
        raters, size = scenario.raters, scenario.rater_effects
        self._taste = size * draw.normal(0, 0.6, (raters, 1))
        self._taste = self._taste + size * draw.normal(0, 0.25, (raters, len(NAMES)))
        self._first_side = 0.15 + size * draw.normal(0, 0.25, raters)
        workload = draw.lognormal(0, 0.6, raters)
        self._workload = workload / workload.sum()

    def votes(self) -> tuple[Answers, Items]:
        photos, pair = np.divmod(np.arange(3 * self._photos), 3)
        a, b = np.array([[0, 1], [0, 2], [1, 2]])[pair].T
        items = Items(photos, 0 * photos, a, b, self._draw.random(len(photos)) < IDENTICAL)
        units, raters = self._assign(np.flatnonzero(~items.identical))
        photos, a, b = photos[units], a[units], b[units]
        swapped = self._draw.random(len(units)) < 0.5
        seen_a, seen_b = self._seen(photos, a, raters), self._seen(photos, b, raters)
        lead = seen_a - seen_b + np.where(swapped, -1, 1) * self._first_side[raters]
        choices = np.select(
            [np.maximum(seen_a, seen_b) < -1.2, np.abs(lead) < 0.4, lead > 0],
            [CHOICES.index(each) for each in ("both_bad", "tie", "a")],
            CHOICES.index("b"),
        )
        return answers_of(photos, a, b, choices, raters, swapped, units), items

    def ratings(self, thresholds: list[float], values: list[int]) -> Answers:
        units, raters = self._assign(np.arange(3 * self._photos))
        photos, systems = np.divmod(units, 3)
        given = np.array(values)[np.digitize(self._seen(photos, systems, raters), thresholds)]
        return answers_of(photos, systems, systems, given, raters, units < 0, units)

    def _seen(self, photos: Integers, systems: Integers, raters: Integers) -> Floats:
        noise = self._draw.normal(size=len(photos))
        seen: Floats = self.quality[photos, systems] + self._taste[raters, systems] + noise
        return seen

    def _assign(self, items: Integers) -> tuple[Integers, Integers]:
        """Each item goes to different raters, and to the busier ones more often."""
        raters = np.zeros((len(items), QUOTA), dtype=np.int64)
        for turn in range(QUOTA):
            again = np.arange(len(items))
            while len(again):
                drawn = self._draw.choice(len(self._workload), len(again), p=self._workload)
                raters[again, turn] = drawn
                again = again[(raters[again, :turn] == drawn[:, None]).any(axis=1)]
        return np.repeat(items, QUOTA), raters.ravel()


def answers_of(
    photos: Integers,
    systems: Integers,
    rivals: Integers,
    values: Integers | Floats,
    raters: Integers,
    swapped: Flags,
    units: Integers,
) -> Answers:
    return Answers(
        *(photos, 0 * photos, systems, rivals),
        values=values.astype(float),
        raters=raters,
        flagged=units < 0,
        swapped=swapped,
        units=units,
        captions=3 * photos + systems,
        rival_captions=3 * photos + rivals,
        words=0 * photos,
    )


def run_study(scenario: Scenario, draw: np.random.Generator) -> tuple[Figures, Answers]:
    """Every kind of figure in the report, by the report's own code, and the rubric's answers."""
    world = World(scenario, draw)
    votes = preference_results(*world.votes(), NAMES, world.scores)
    scores = world.ratings([-2.1, -1.1, -0.1, 1.1], [1, 2, 3, 4, 5])
    rubric = rating_results(scores, RUBRIC, NAMES, world.scores)
    harm = rating_results(world.ratings([-2.3], [1, 0]), HARM, NAMES, world.scores)
    ranking = votes.bradley_terry
    figures: Figures = {
        "Win rate": [*votes.systems.values()],
        "Head to head": [each.figure for each in votes.comparisons],
        "Bradley-Terry": [ranking.scores.get(name) if ranking else None for name in NAMES],
        "Position bias": [_figure(votes.first_shown_wins)],
    }
    for name, results in {"Rubric": rubric, "Harm": harm}.items():
        figures[f"{name}, mean"] = [*results.systems.values()]
        figures[f"{name}, difference"] = [each.figure for each in results.comparisons]
    for name, results in {"votes": votes, "rubric": rubric, "harm": harm}.items():
        figures[f"Alpha, {name}"] = [results.agreement.alpha]
        figures[f"Concordance, {name}"] = [_figure(results.prediction.get("confidence"))]
    return figures, scores


def _figure(share: Proportion | None) -> Estimate | None:
    return share.figure if share else None


@cache
def truth(rater_effects: float, photos: int) -> dict[str, list[float]]:
    figures, _ = run_study(Scenario(photos, photos, rater_effects), np.random.default_rng(0))
    return {name: [one.value for one in each if one] for name, each in figures.items()}


def pigeonhole_bootstrap(answers: Answers, draw: np.random.Generator) -> Estimate:
    """The usual way to resample photos and raters, for comparison."""
    shape = answers.photos.max() + 1, answers.raters.max() + 1
    sums, counts = np.zeros((2, *shape))
    np.add.at(sums, (answers.photos, answers.raters), answers.values)
    np.add.at(counts, (answers.photos, answers.raters), 1)
    photos, raters = (draw.multinomial(size, np.full(size, 1 / size), 400) for size in shape)
    total, count = (((photos @ table) * raters).sum(axis=1) for table in (sums, counts))
    means = total[count > 0] / count[count > 0]
    return Estimate(answers.values.mean(), *np.percentile(means, [2.5, 97.5]))


def coverage(
    scenario: Scenario, studies: int, photos_for_truth: int = 50_000
) -> dict[str, tuple[float, float]]:
    """For each kind of figure, the share of its intervals that hold the truth, and that exist."""
    true = truth(scenario.rater_effects, photos_for_truth)
    draw = np.random.default_rng([scenario.photos, scenario.raters])
    hits: dict[str, list[float]] = defaultdict(list)
    for _ in range(studies):
        figures, scores = run_study(scenario, draw)
        for name, each in figures.items():
            hits[name] += map(_holds, each, true[name])
        bootstrap = pigeonhole_bootstrap(scores.where(scores.systems == 0), draw)
        hits["Rubric, mean, by bootstrap"].append(_holds(bootstrap, true["Rubric, mean"][0]))
    return {
        name: (float(np.nanmean(each)), float(np.isfinite(each).mean()))
        for name, each in hits.items()
    }


def _holds(figure: Estimate | None, true: float) -> float:
    if figure is None or figure.low is None or figure.high is None:
        return np.nan
    return float(figure.low <= true <= figure.high)


def _cell(covered: float, given: float) -> str:
    text = f"{100 * covered:.1f}"
    text = text if 93 <= float(text) <= 97 else f"**{text}**"
    return text if given >= 0.99 else f"{text} (of {given:.0%})"


@click.command()
@click.option("--studies", type=click.IntRange(min=10), default=1000, show_default=True)
def main(studies: int) -> None:
    """Print coverage in percent, in bold where it is outside 93 to 97."""
    columns = [coverage(scenario, studies) for scenario in SCENARIOS]
    rows = [[name, *(_cell(*column[name]) for column in columns)] for name in sorted(columns[0])]
    header = ["Figure", *(scenario.title for scenario in SCENARIOS)]
    click.echo(tabulate(rows, header, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
