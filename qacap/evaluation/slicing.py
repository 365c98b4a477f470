"""From each caption's findings to the scores of groups of photos, with their intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from itertools import combinations

import numpy as np

from qacap.data.photo import DIFFICULTIES, FLAWS, CaptionedPhoto
from qacap.evaluation.assessment import Assessment
from qacap.evaluation.reliability import ece_statistics, reliability
from qacap.evaluation.results import Difference, Scores, Slice
from qacap.metrics.answers import answer_statistics
from qacap.metrics.intervals import Estimate, Statistic, mean_statistic, percent_statistic
from qacap.metrics.scores import Measurements, estimate, estimate_difference
from qacap.photos.noise import Noise


@dataclass(frozen=True)
class MeasuredRun:
    """One model under one noise: its assessed captions, and what its scores are made from."""

    assessed: Sequence[Assessment]
    measurements: Measurements

    def subset(self, members: Sequence[int]) -> "MeasuredRun":
        return MeasuredRun([self.assessed[at] for at in members], self.measurements.subset(members))


# Each system has one run, or one for each training seed.
SystemRuns = Mapping[str, Sequence[MeasuredRun]]


def finding_statistics(assessed: Sequence[Assessment], match: bool) -> dict[str, Statistic]:
    """The statistics of a run that come from its assessments."""
    statistics = answer_statistics([each.caption.text for each in assessed])
    if all(each.names is not None for each in assessed):
        statistics["invented_names"] = percent_statistic([bool(each.names) for each in assessed])
    if match:
        # No answer fits the photo no better than an unrelated sentence, which scores 0.
        statistics["photo_match"] = mean_statistic([each.photo_match or 0 for each in assessed])
    if all(each.caption.verdict for each in assessed):
        withheld = [each.caption.verdict == "withhold" for each in assessed]
        statistics["withheld"] = percent_statistic(withheld)
    return statistics | ece_statistics([each.outcomes for each in assessed if each.outcomes])


def groups_of(photos: Sequence[CaptionedPhoto]) -> dict[str, list[int]]:
    """The places of the photos of each difficulty and each flaw. A photo can have several flaws."""
    groups: dict[str, list[int]] = {name: [] for name in (*DIFFICULTIES, "no flaw", *FLAWS)}
    for at, photo in enumerate(photos):
        if photo.difficulty:
            groups[photo.difficulty].append(at)
        if photo.flaws is not None:
            for flaw in photo.flaws or ["no flaw"]:
                groups[flaw].append(at)
    return {name: members for name, members in groups.items() if members}


def make_slice(
    noise: Noise | None, group: str, systems: SystemRuns, clean: SystemRuns | None = None
) -> Slice:
    """Score each system, each pair of systems, and each system's loss from its `clean` runs."""
    runs = {name: [run.measurements for run in each] for name, each in systems.items()}
    outcomes = {
        name: [[each.outcomes for each in run.assessed if each.outcomes] for run in own]
        for name, own in systems.items()
    }
    return Slice(
        noise=noise,
        group=group,
        photos=len(next(iter(systems.values()))[0].assessed),
        scores={name: rounded(estimate(each)) for name, each in runs.items()},
        cider_of_runs={
            name: [round(float(run.cider_of_each.mean()), 3) for run in each]
            for name, each in runs.items()
            if "cider" in each[0].statistics
        },
        differences=[
            Difference(
                system=later,
                minus=earlier,
                scores=rounded(estimate_difference(runs[later], runs[earlier])),
            )
            for earlier, later in combinations(runs, 2)
        ],
        losses={name: _loss(own, systems[name]) for name, own in (clean or {}).items()},
        reliability={name: reliability(each) for name, each in outcomes.items() if all(each)},
    )


def rounded(scores: Scores) -> Scores:
    """To three decimal places, as result files keep them."""
    return {
        name: Estimate(*(round(figure, 3) for figure in astuple(score)))
        for name, score in scores.items()
    }


def _loss(clean: Sequence[MeasuredRun], noisy: Sequence[MeasuredRun]) -> Scores:
    """The same weights caption both, so the loss is paired over seeds as well as photos."""
    pairs = zip(clean, noisy, strict=True)
    return rounded(estimate([_minus(a.measurements, b.measurements) for a, b in pairs]))


def _minus(first: Measurements, second: Measurements) -> Measurements:
    def difference(a: Statistic, b: Statistic) -> Statistic:
        width = a.rows.shape[1]
        return Statistic(
            np.hstack([a.rows, b.rows]),
            lambda totals: a.formula(totals[:width]) - b.formula(totals[width:]),
        )

    shared = [name for name in first.statistics if name in second.statistics]
    return Measurements({n: difference(first.statistics[n], second.statistics[n]) for n in shared})
