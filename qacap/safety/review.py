"""What a policy would do: to a model's dev captions, and to someone's own photos."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from qacap.caption import Caption, Verdict
from qacap.metrics.risk import Outcome
from qacap.safety.policy import Thresholds
from qacap.safety.verdict import with_verdict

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


def review(
    captions: Mapping[int, Caption], wrong: Collection[int], thresholds: Thresholds
) -> tuple[dict[int, Caption], list[Share]]:
    """Give each numbered caption its verdict anew, most confident first."""
    ranked = sorted(captions, key=lambda number: -(captions[number].confidence or 0))
    decided = {number: with_verdict(captions[number], thresholds) for number in ranked}
    return decided, _shares([(each.verdict, at not in wrong) for at, each in decided.items()])


def _shares(outcomes: Sequence[tuple[Verdict | None, bool]]) -> list[Share]:
    counts = Counter(outcomes)
    return [
        Share(each, counts[each, True] + counts[each, False], len(outcomes), counts[each, False])
        for each in VERDICTS
    ]
