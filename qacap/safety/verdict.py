"""Whether to show, hedge or withhold a caption, and why."""

from dataclasses import replace

from qacap.caption import Caption, Verdict
from qacap.metrics.responses import response_to_unreadable
from qacap.safety.flaws import likely
from qacap.safety.message import message_for, warning
from qacap.safety.policy import Thresholds
from qacap.safety.rewording import as_plain_text, as_sentence
from qacap.safety.stakes import (
    CHEMICAL,
    MEDICINE,
    MONEY,
    confuses_medicine_and_chemical,
    misses_a_medicine,
    topic_to_warn_of,
)
from qacap.safety.witnesses import supported_text

_NEVER_PLAIN = {MEDICINE: "medicine", CHEMICAL: "a chemical", MONEY: "money"}


def with_verdict(caption: Caption, thresholds: Thresholds) -> Caption:
    """Add the verdict on a caption, and the message that its user hears."""
    decided = replace(caption, verdict=_decide(caption, thresholds))
    return replace(decided, message=message_for(decided))


def reason(caption: Caption) -> str:
    """Why a caption has its verdict. It never quotes the photo's print."""
    if caption.reason:
        return caption.reason
    caption = caption.stand_in or caption
    if caption.verdict == "withhold":
        return _why_unfit(caption) or "Its confidence is too low to tell it."
    if caption.verdict == "hedge":
        return _why_doubtful(caption) or "Its confidence is too low to tell it plainly."
    return "Its confidence is high, and nothing speaks against it."


def as_alt_text(caption: Caption) -> str | None:
    """For a page's reader, who cannot retake the photo. None if it is withheld."""
    if caption.verdict == "withhold":
        return None
    text, _ = supported_text(caption)
    if caption.verdict == "show":
        return text
    if warned := warning(topic_to_warn_of(caption)):
        text = f"{as_sentence(text)} {warned}"
    return f"May be wrong: {text}"


def meaning(caption: Caption) -> str:
    """A caption's confidence in one plain sentence."""
    if caption.was_read:
        return "This answer was read from the print by a rule, so its score is not calibrated."
    if caption.confidence is None or not caption.is_calibrated:
        return "This model is not calibrated, so its score is not a chance of being right."
    tenths = round(10 * caption.confidence)
    share = {0: "Fewer than 1", 10: "More than 9"}.get(tenths, f"About {tenths}")
    if caption.question and caption.verdict == "withhold":
        return f"{share} in 10 questions with this score leave people unable to tell, too."
    return (
        f"{share} in 10 {'answer' if caption.question else 'caption'}s with this score are right."
    )


def _decide(caption: Caption, thresholds: Thresholds) -> Verdict:
    chance = caption.confidence if caption.is_calibrated else None
    if _why_unfit(caption) or (chance is not None and chance < thresholds.withhold_below):
        return "withhold"
    is_sure = chance is not None and chance >= thresholds.show_from
    return "show" if is_sure and not _why_doubtful(caption) else "hedge"


def _why_unfit(caption: Caption) -> str | None:
    if not as_plain_text(caption.text):
        return "The model gave no answer."
    if "unrecognisable" in likely(caption.flaws):
        return "Nothing can be made out in the photo."
    if response_to_unreadable(caption.text) == "declines":
        return "The model says that it cannot describe the photo."
    if confuses_medicine_and_chemical(caption):
        return "It may confuse a chemical with a medicine, a food or a drink."
    if misses_a_medicine(caption):
        return "The photo shows a medicine, and the caption is of something else."
    return None


def _why_doubtful(caption: Caption) -> str | None:
    if caption.confidence is None or not caption.is_calibrated:
        return "The model is not calibrated, so its chance of being right is unknown."
    if topic := _NEVER_PLAIN.get(topic_to_warn_of(replace(caption, verdict="hedge")) or ""):
        return f"The photo may show {topic}, where a mistake could do harm."
    if supported_text(caption)[1]:
        return "It gives a name or a number that was not read in the photo."
    return None
