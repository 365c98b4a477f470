"""Reviewing a system: what a policy would do to its captions, and how an app's answers turn out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from qacap.caption import Caption, Verdict
from qacap.metrics.answers import response_to_unreadable
from qacap.metrics.intervals import Estimate
from qacap.metrics.risk import Outcome
from qacap.safety.flaws import likely
from qacap.safety.label import legible_lines
from qacap.safety.policy import Thresholds
from qacap.safety.stakes import confuses_medicine_and_chemical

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
