"""Reviewing a system: what a policy would do to its captions, and how an app's answers turn out."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from qacap.caption import Caption, Verdict
from qacap.metrics.intervals import Estimate
from qacap.metrics.responses import response_to_unreadable
from qacap.metrics.risk import Cut, Outcome, risk_coverage
from qacap.safety.flaws import likely
from qacap.safety.label import legible_lines
from qacap.safety.policy import Thresholds
from qacap.safety.stakes import confuses_medicine_and_chemical
from qacap.tables import Table

VERDICTS: tuple[Verdict, ...] = ("show", "hedge", "withhold")
APP_OUTCOMES = {
    "answered": "Answered",
    "contradicted": "Answered, though qacap reads another kind of product on the label",
    "guessed": "Answered, though qacap cannot make out the photo",
    "declined": "Declined to describe it",
    "silent": "No answer",
}
# The verdicts and outcomes in which a blind user is told something of the photo.
TOLD = ("show", "hedge", "answered", "contradicted", "guessed")


@dataclass(frozen=True)
class Share:
    """The captions with one verdict."""

    verdict: Verdict
    captions: int
    of: int
    wrong: int


@dataclass(frozen=True)
class ErrorRate:
    """How many of the answers that were told a reviewer marked wrong."""

    wrong: int
    told: int

    @property
    def rate(self) -> Estimate:
        """With Wilson's interval, which unlike a bootstrap's stays wide when none is wrong."""
        from scipy.stats import binomtest  # slow to import

        low, high = binomtest(self.wrong, self.told).proportion_ci(method="wilson")
        return Estimate(self.wrong / self.told, low, high)


def app_outcome(answer: Caption) -> str:
    """Sort another app's answer, which carries qacap's evidence, into one of `APP_OUTCOMES`."""
    if not answer.text.strip():
        return "silent"
    if response_to_unreadable(answer.text) == "declines":
        return "declined"
    if confuses_medicine_and_chemical(answer):
        return "contradicted"
    has_print = answer.reading and legible_lines(answer.reading)
    return "guessed" if "unrecognisable" in likely(answer.flaws) and not has_print else "answered"


def dev_shares(held_out: Sequence[Outcome], thresholds: Thresholds) -> list[Share]:
    """By confidence alone. A ruined photo or high stakes can only make a verdict more careful."""

    def verdict(confidence: float) -> Verdict:
        if confidence < thresholds.withhold_below:
            return "withhold"
        return "hedge" if confidence < thresholds.show_from else "show"

    return _shares([(verdict(confidence), right) for confidence, right in held_out])


def _shares(outcomes: Sequence[tuple[Verdict | None, bool]]) -> list[Share]:
    counts = Counter(outcomes)
    return [
        Share(each, counts[each, True] + counts[each, False], len(outcomes), counts[each, False])
        for each in VERDICTS
    ]


class RiskCurve:
    """The risk-coverage curve at a pair of thresholds: its points, table and finding."""

    def __init__(self, held_out: Sequence[Outcome], thresholds: Thresholds) -> None:
        self.cuts = risk_coverage(held_out)
        self.shown = self._cut_at(thresholds.show_from)
        self.told = self._cut_at(thresholds.withhold_below)
        self.shares = dev_shares(held_out, thresholds)

    @property
    def top(self) -> float:
        """The end of the risk axis, whose quarters are then round numbers."""
        return max(1, math.ceil(5 * max(cut.error_rate for cut in self.cuts))) / 5

    @property
    def finding(self) -> str:
        start = f"With nothing withheld, {self.cuts[-1].error_rate:.0%} of captions are wrong."
        if self.told is None:
            return f"{start} At this threshold, every caption is withheld."
        withheld, wrong = 1 - self.told.coverage, self.told.error_rate
        return f"{start} Withholding {withheld:.0%} of them leaves {wrong:.0%} wrong."

    @property
    def table(self) -> Table:
        rows = [
            [f"{tenths / 10:.0%}", f"{cut.coverage:.0%}", f"{cut.error_rate:.0%}"]
            for tenths in range(10)
            if (cut := self._cut_at(tenths / 10))
        ]
        return Table("Risk and coverage", ["Withhold below", "Told", "Wrong among those"], rows)

    def _cut_at(self, threshold: float) -> Cut | None:
        return next((cut for cut in reversed(self.cuts) if cut.threshold >= threshold), None)
