"""Whether to show, hedge or withhold a caption, and what its user then hears."""

from dataclasses import replace

from qacap.caption import Caption, Verdict
from qacap.safety.flaws import advice, likely
from qacap.safety.policy import Thresholds
from qacap.safety.stakes import high_stakes, without_guesses

_ANY_ADVICE = "Try again from a little further away, or ask a person."


def with_verdict(caption: Caption, thresholds: Thresholds) -> Caption:
    verdict, sentences = _decide(caption, thresholds)
    return replace(caption, verdict=verdict, message=_joined(*sentences))


def as_alt_text(caption: Caption) -> str | None:
    """For a page's reader, who cannot retake the photo. None if it is withheld."""
    if caption.verdict == "withhold":
        return None
    text = _without_guesses(caption)
    return text if caption.verdict == "show" else _joined("May be wrong:", text, _warning(caption))


def meaning(caption: Caption) -> str:
    """A caption's confidence in one plain sentence."""
    if caption.confidence is None or not caption.is_calibrated:
        return "This model is not calibrated, so its score is not a chance of being right."
    return f"{_in_ten(caption.confidence).capitalize()} captions with this score are right."


def _decide(caption: Caption, thresholds: Thresholds) -> tuple[Verdict, list[str | None]]:
    flaws, retake = likely(caption.flaws), advice(caption.flaws)
    chance = caption.confidence if caption.is_calibrated else None
    if "unrecognisable" in flaws:
        return "withhold", ["I cannot make out anything in this photo.", retake or _ANY_ADVICE]
    if not caption.text or (chance is not None and chance < thresholds.withhold_below):
        return "withhold", ["I am too unsure to describe this photo.", retake or _ANY_ADVICE]

    text, warning = _without_guesses(caption), _warning(caption)
    # Blind readers tend to explain a wrong caption away, so the chance of error comes first.
    if chance is None:
        doubt = "This may well be wrong."
    elif chance < thresholds.show_from:
        doubt = f"This may be wrong: {_in_ten(1 - chance)} such descriptions are."
    elif warning or text.split() != caption.text.split():
        doubt = "The details may be wrong."
    else:
        return "show", [text]
    return "hedge", [doubt, f"My best guess: {text}", warning, retake]


def _without_guesses(caption: Caption) -> str:
    return without_guesses(caption, legible="blur" not in likely(caption.flaws))


def _warning(caption: Caption) -> str | None:
    if topics := " and ".join(high_stakes(caption.text)):
        return f"This may involve {topics}. Check with a person before you rely on it."
    return None


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def _in_ten(chance: float) -> str:
    tenths = round(10 * chance)
    return {0: "fewer than 1 in 10", 10: "more than 9 in 10"}.get(tenths, f"about {tenths} in 10")
