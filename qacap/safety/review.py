"""What a policy would do to a model's dev captions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from qacap.caption import Verdict
from qacap.metrics.risk import Outcome
from qacap.safety.policy import Thresholds

VERDICTS: tuple[Verdict, ...] = ("show", "hedge", "withhold")


@dataclass(frozen=True)
class Share:
    """The captions with one verdict."""

    verdict: Verdict
    captions: int
    of: int
    wrong: int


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
