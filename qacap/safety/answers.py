"""Whether to give an answer to a question or to say "I can't tell", and in which words."""

from dataclasses import replace

from qacap.caption import UNANSWERABLE, Caption
from qacap.metrics.vqa import is_declined
from qacap.safety.policy import Thresholds


def with_answer_verdict(answer: Caption, thresholds: Thresholds) -> Caption:
    """Add the verdict and the message. A withheld answer moves to `guess`."""
    chance = answer.confidence if answer.is_calibrated else None
    if is_declined(answer.text) or (chance is not None and chance < thresholds.withhold_below):
        return replace(_declined(answer), message="I can't tell.")
    is_sure = chance is not None and chance >= thresholds.show_from
    return replace(answer, verdict="show" if is_sure else "hedge", message=f"{answer.text}.")


def _declined(answer: Caption) -> Caption:
    """Its confidence is then the chance that people cannot tell either."""
    guess = None if is_declined(answer.text) else answer
    return replace(
        answer,
        text=UNANSWERABLE,
        confidence=answer.unanswerable if guess or answer.is_calibrated else answer.confidence,
        raw_confidence=None,
        words=(),
        verdict="withhold",
        guess=guess,
    )
