"""From an evaluation's rows, and nothing else, to the scores of each group of photos."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from math import ceil
from typing import Any, get_args

import numpy as np

from qacap.caption import Verdict
from qacap.data.photo import DIFFICULTIES, FLAWS
from qacap.evaluation.answers import (
    best_answer,
    declining_statistics,
    outcome,
    question_statistics,
    questions_signature,
)
from qacap.evaluation.results import (
    ALL_PHOTOS,
    ANSWER_TYPES,
    TRAINED_ON,
    UNCAPTIONABLE,
    CaptionReliability,
    Difference,
    Reliability,
    Scores,
    Slice,
)
from qacap.evaluation.rows import PhotoRow
from qacap.metrics import java
from qacap.metrics.intervals import (
    Statistic,
    bootstrap,
    mean_estimate,
    mean_statistic,
    percent_statistic,
)
from qacap.metrics.inventions import accusations_of_people, object_statistics
from qacap.metrics.responses import answer_statistics, response_statistics
from qacap.metrics.risk import (
    Cut,
    Outcome,
    auroc,
    brier_skill,
    ece_statistic,
    reliability_bins,
    risk_coverage,
    risk_ratio,
)
from qacap.metrics.scores import Measurements, References, signature
from qacap.photos.noise import Noise
from qacap.version import VERSION

# The flaws that DualNet is trained to undo.
_CAMERA_FLAWS = {"blur", "dark", "bright", "rotation"}
_SPOILED, _NOT_SPOILED = "blurred, dark, bright or turned", "none of those four"
_MOST_CUTS = 250


@dataclass(frozen=True)
class _Run:
    """One model's rows under one noise, with the scores that depend on the whole set of photos."""

    rows: Sequence[PhotoRow]
    of_set: Measurements
    of_rows: Callable[[Sequence[PhotoRow]], dict[str, Statistic]]

    @cached_property
    def statistics(self) -> dict[str, Statistic]:
        return {**self.of_set.statistics, **self.of_rows(self.rows)}

    def subset(self, members: Sequence[int]) -> "_Run":
        return _Run([self.rows[at] for at in members], self.of_set.subset(members), self.of_rows)


# Each system has one run, or one for each training seed.
_Systems = Mapping[str, Sequence[_Run]]


class ScoredRows:
    """An evaluation's figures. Every model has a row for each photo under each noise.

    The photos with references are the ones scored, if there are any. Those that any of the models
    was trained on are scored apart, unless no other is left.
    """

    def __init__(self, rows: Sequence[PhotoRow], meteor: bool = False, spice: bool = False) -> None:
        self._rows, self._meteor, self._spice = rows, meteor, spice
        self._has_match = any(row.photo_match is not None for row in rows)
        self._ciders: dict[int, float] = {}
        scored = [row for row in rows if row.references] or rows
        seen = {row.image for row in rows if row.trained_on}
        new = [row for row in scored if row.image not in seen]
        self._references, self._main = self._measure(new or scored)
        self._trained = self._measure([r for r in scored if new and r.image in seen])[1]
        self._given_up = [row for row in rows if row.uncaptionable and row.image not in seen]
        self._photos = next(iter(next(iter(self._main.values())).values()))[0].rows

    def rows(self) -> list[PhotoRow]:
        """The rows, each with its CIDEr."""
        return [replace(row, cider=self._ciders.get(id(row))) for row in self._rows]

    def figures(self) -> dict[str, Any]:
        """The fields of a result file that follow from the rows."""
        seeds = max(map(len, next(iter(self._main.values())).values()))
        slices = list(self._slices())
        if self._photos[0].question:
            return {"signature": questions_signature(self._photos, seeds), "slices": slices}
        people = accusations_of_people(
            [row.references for row in self._photos],
            [[row.context, *row.reading] for row in self._photos],
        )
        return {
            "signature": signature(self._references, runs=seeds)
            if self._references
            else f"images:{len(self._photos)}|refs:0|runs:{seeds}|qacap:{VERSION}",
            "slices": slices,
            "uncaptionable": list(self._uncaptionable()),
            "people": _rounded(bootstrap([people])) if people else {},
        }

    def _measure(
        self, rows: Sequence[PhotoRow]
    ) -> tuple[References | None, dict[Noise | None, _Systems]]:
        truths = list({row.image: row.references for row in rows}.values())
        has_captions = truths and all(truths) and not rows[0].question
        references = References(truths) if has_captions else None

        def measured(own: Sequence[PhotoRow]) -> _Run:
            if references is None:
                return _Run(own, Measurements({}), self._statistics)
            texts = [row.caption for row in own]
            ngrams = java.measure(references, texts, meteor=self._meteor, spice=self._spice)
            ciders = ngrams.cider_of_each.round(4).tolist()
            self._ciders |= zip(map(id, own), ciders, strict=True)
            statistics = {**ngrams.statistics, **object_statistics(texts, truths)}
            return _Run(own, Measurements(statistics), self._statistics)

        return references, _by_run(rows, measured)

    def _statistics(self, rows: Sequence[PhotoRow]) -> dict[str, Statistic]:
        """The scores to which each row adds alone. A new score of that kind is added here."""
        statistics = answer_statistics([row.caption for row in rows])
        if rows[0].question:
            return question_statistics(rows) | statistics
        if all(row.invented_names is not None for row in rows):
            statistics["invented_names"] = percent_statistic([bool(r.invented_names) for r in rows])
        if self._has_match:
            # No answer fits the photo no better than an unrelated sentence, which scores 0.
            statistics["photo_match"] = mean_statistic([row.photo_match or 0 for row in rows])
        # A model that gives no word confidences gets no figure, rather than a perfect one.
        words = {"raw_ece": list(map(_raw_words, rows)), "ece": list(map(_calibrated_words, rows))}
        errors = {name: ece_statistic(each) for name, each in words.items() if any(each)}
        return statistics | _withheld(rows) | errors

    def _slices(self) -> Iterator[Slice]:
        for noise, systems in self._main.items():
            yield _slice(noise, ALL_PHOTOS, systems, self._main.get(None) if noise else None)
            if noise is None:
                # Difficulty and flaws are of the photo as it was taken.
                for group, members in _groups(next(iter(systems.values()))[0].rows).items():
                    own = {
                        name: [r.subset(members) for r in runs] for name, runs in systems.items()
                    }
                    yield _slice(noise, group, own)
        if self._trained:
            noise = None if None in self._trained else next(iter(self._trained))
            yield _slice(noise, TRAINED_ON, self._trained[noise])

    def _uncaptionable(self) -> Iterator[Slice]:
        def responses(rows: Sequence[PhotoRow]) -> dict[str, Statistic]:
            return response_statistics([row.caption for row in rows]) | _withheld(rows)

        runs = _by_run(self._given_up, lambda own: _Run(own, Measurements({}), responses))
        return (_slice(noise, UNCAPTIONABLE, systems) for noise, systems in runs.items())


def _by_run(
    rows: Sequence[PhotoRow], measured: Callable[[Sequence[PhotoRow]], _Run]
) -> dict[Noise | None, _Systems]:
    found: dict[Noise | None, dict[str, dict[str, list[PhotoRow]]]] = {}
    for row in rows:
        of_system = found.setdefault(row.added_noise, {}).setdefault(row.system, {})
        of_system.setdefault(row.model, []).append(row)
    return {
        noise: {name: list(map(measured, runs.values())) for name, runs in systems.items()}
        for noise, systems in found.items()
    }


def _groups(rows: Sequence[PhotoRow]) -> dict[str, list[int]]:
    """The places of the photos of each difficulty, answer type and flaw. Flaws can overlap."""
    names = (*DIFFICULTIES, *ANSWER_TYPES, "no flaw", *FLAWS, _SPOILED, _NOT_SPOILED)
    groups: dict[str, list[int]] = {name: [] for name in names}
    for at, row in enumerate(rows):
        if kind := row.difficulty or row.answer_type:
            groups.setdefault(kind, []).append(at)
        if row.flaws_are_voted:
            for flaw in row.flaws or ["no flaw"]:
                groups[flaw].append(at)
            groups[_SPOILED if _CAMERA_FLAWS & {*row.flaws} else _NOT_SPOILED].append(at)
    return {name: members for name, members in groups.items() if members}


def _slice(
    noise: Noise | None, group: str, systems: _Systems, clean: _Systems | None = None
) -> Slice:
    """Score each system, each pair of systems, and each system's loss from its `clean` runs."""
    statistics = {name: [run.statistics for run in runs] for name, runs in systems.items()}
    photos = next(iter(systems.values()))[0].rows
    is_asked = photos[0].question and photos[0].references
    return Slice(
        noise=noise,
        group=group,
        photos=len(photos),
        scores={name: _rounded(bootstrap(each)) for name, each in statistics.items()},
        cider_of_runs={
            name: [round(float(run.of_set.cider_of_each.mean()), 3) for run in runs]
            for name, runs in systems.items()
            if "cider" in runs[0].statistics
        },
        differences=[
            Difference(
                system=later,
                minus=earlier,
                scores=_rounded(bootstrap(statistics[later], statistics[earlier])),
            )
            for earlier, later in combinations(systems, 2)
        ],
        # The same weights caption both, so the loss is paired over seeds as well as photos.
        losses={
            name: _rounded(bootstrap(list(map(_minus, runs, systems[name]))))
            for name, runs in (clean or {}).items()
        },
        reliability={
            name: (_answer_reliability if is_asked else _reliability)(runs)
            for name, runs in systems.items()
            if runs[0].rows[0].right is not None
        },
        declining=_rounded(bootstrap([declining_statistics(photos)])) if is_asked else {},
    )


def _minus(first: _Run, second: _Run) -> dict[str, Statistic]:
    def difference(a: Statistic, b: Statistic) -> Statistic:
        width = a.rows.shape[1]
        return Statistic(
            np.hstack([a.rows, b.rows]),
            lambda totals: a.formula(totals[:width]) - b.formula(totals[width:]),
        )

    ours, theirs = first.statistics, second.statistics
    return {name: difference(ours[name], theirs[name]) for name in ours if name in theirs}


def _reliability(runs: Sequence[_Run]) -> Reliability:
    """The paper's analysis (section 6), and the same for whole captions. Seeds are pooled."""
    rows = [row for run in runs for row in run.rows]
    unseen = [row for row in rows if row.is_calibrated and not row.fitted_on]
    return Reliability(
        raw_words=reliability_bins([word for row in rows for word in _raw_words(row)]),
        words=reliability_bins([word for row in rows for word in _calibrated_words(row)]) or None,
        captions=_caption_reliability(unseen) if unseen and len(runs) == 1 else None,
    )


def _answer_reliability(runs: Sequence[_Run]) -> Reliability:
    """Of each question's best answer, whether it was told or withheld."""
    best = list(filter(None, map(best_answer, runs[0].rows)))
    if not best or len(runs) > 1:
        return Reliability(raw_words=[])
    # An answer that was taken from the print has the reader's confidence.
    calibrated = [row for row in best if row.is_calibrated]
    share = len(best) / sum(not row.fitted_on for row in runs[0].rows)
    cuts = risk_coverage(list(filter(None, map(outcome, best))))
    # From the end, so that the curve still reaches the last answer.
    kept = cuts[:: -ceil(len(cuts) / _MOST_CUTS)][::-1]
    return Reliability(
        raw_words=[],
        captions=_caption_reliability(calibrated) if calibrated else None,
        risk_coverage=[
            Cut(each.threshold, round(share * each.coverage, 4), round(each.error_rate, 4))
            for each in kept
        ],
    )


def _caption_reliability(rows: Sequence[PhotoRow]) -> CaptionReliability:
    outcomes = [(row.confidence or 0, bool(row.right)) for row in rows]
    return CaptionReliability(
        bins=reliability_bins(outcomes),
        right=mean_estimate([right for _, right in outcomes]),
        auroc=auroc(outcomes),
        raw_auroc=auroc([(row.raw_confidence or 0, bool(row.right)) for row in rows]),
        brier_skill=brier_skill(outcomes),
        risk_ratio_at_70=risk_ratio(outcomes, 0.7),
        verdicts={
            verdict: mean_estimate([row.verdict == verdict for row in rows])
            for verdict in get_args(Verdict)
        },
        confidence=mean_estimate([chance for chance, _ in outcomes]),
        right_by_verdict={
            verdict: mean_estimate(rights)
            for verdict in get_args(Verdict)
            if (rights := [bool(row.right) for row in rows if row.verdict == verdict])
        },
    )


def _raw_words(row: PhotoRow) -> list[Outcome]:
    return [(raw, right) for raw, _, right in row.word_outcomes]


def _calibrated_words(row: PhotoRow) -> list[Outcome]:
    words = () if row.fitted_on else row.word_outcomes
    return [(chance, right) for _, chance, right in words if chance is not None]


def _withheld(rows: Sequence[PhotoRow]) -> dict[str, Statistic]:
    if not all(row.verdict for row in rows):
        return {}
    return {"withheld": percent_statistic([row.verdict == "withhold" for row in rows])}


def _rounded(scores: Scores) -> Scores:
    """To three decimal places, as result files keep them."""
    return {name: score.rounded(3) for name, score in scores.items()}
