"""The operator's choice of how much risk to take."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pydantic import Field, model_validator

from qacap.metrics.risk import Outcome, lowest_threshold
from qacap.settings import Settings


@dataclass(frozen=True)
class Thresholds:
    """A caption between the two is hedged."""

    withhold_below: float = 0.3
    show_from: float = 0.8


# A short answer is taken at its word, so it needs more than a caption does.
ANSWER_THRESHOLDS = Thresholds(0.6, 0.85)


class Policy(Settings):
    """Either thresholds, or the error rate from which each model's are derived."""

    withhold_below: float | None = Field(default=None, ge=0, le=1)
    show_from: float | None = Field(default=None, ge=0, le=1)
    error_rate: float | None = Field(default=None, ge=0, le=1)

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        given = [each for each in (self.withhold_below, self.show_from) if each is not None]
        if given and self.error_rate is not None:
            raise ValueError("set thresholds or an error rate, not both")
        if given != sorted(given):
            raise ValueError("the threshold for withholding cannot be above the one for showing")
        return self

    def thresholds(self, held_out: Sequence[Outcome], answers: bool = False) -> Thresholds:
        """`held_out` is a model's confidence in captions it was not fitted to, and their truth."""
        if self.error_rate is not None:
            # The rate holds for all that is said together, and for each caption that is unhedged.
            lowest = lowest_threshold(held_out, self.error_rate)
            return Thresholds(lowest, max(lowest, 1 - self.error_rate))
        low, high = self.withhold_below, self.show_from
        usual = ANSWER_THRESHOLDS if answers else Thresholds()
        if low is None:
            low = usual.withhold_below if high is None else min(usual.withhold_below, high)
        return Thresholds(low, max(low, usual.show_from) if high is None else high)


DEFAULT_POLICY = Policy()
