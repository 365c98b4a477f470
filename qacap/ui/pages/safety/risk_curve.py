"""The risk-coverage curve at a pair of thresholds: its points, table and one-sentence finding."""

import math
from collections.abc import Sequence

from qacap.metrics.risk import Cut, Outcome, risk_coverage
from qacap.safety.policy import Thresholds
from qacap.safety.review import dev_shares
from qacap.tables import Table


class RiskCurve:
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
