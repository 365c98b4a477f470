"""What is wrong with a photo, and what its photographer can do about it."""

from collections.abc import Collection, Mapping

from qacap.reading import Side

# Each of VizWiz's flaws, with the chance that the photo has it.
Flaws = Mapping[str, float]

LIKELY = 0.5
ADVICE = {
    "dark": "It is too dark. Turn on a light.",
    "obscured": "A finger may be in the way. Uncover the lens.",
    "bright": "It is too bright. Turn away from the light.",
    "blur": "It is blurred. Hold the phone still.",
    "framing": "Part is cut off. Move the phone back.",
    "rotation": "It is turned. Hold the phone upright.",
}
# How much of a photo each flaw spoils, as a judgement. Most photos are a little cut off, and
# qacap turns a photo for itself.
_HARM = {"dark": 1, "obscured": 1, "bright": 0.9, "blur": 0.75, "framing": 0.5, "rotation": 0.3}
_FINGER_FROM = 0.1  # about three times its chance in any photo
_TOWARDS = {"left": "left", "right": "right", "top": "up", "bottom": "down"}


def likely(flaws: Flaws) -> list[str]:
    """The flaws that the photo more likely has than not."""
    return [flaw for flaw, chance in flaws.items() if chance >= LIKELY]


def advice(flaws: Flaws, least_harm: float = 0.3) -> str | None:
    """How to cure the flaw whose chance times its harm is greatest, if that is great enough."""
    worst, harm = _worst(flaws)
    return ADVICE[worst] if harm >= least_harm else None


def advice_on_failure(flaws: Flaws) -> str:
    """For a photo of which nothing can be told, so that any other is worth taking."""
    worst, _ = _worst(flaws)
    if worst in ("blur", "framing") and {"blur", "framing"} <= {*likely(flaws)}:
        return "It may be too close. Move the phone back and hold it still."
    # The others are stated as facts, which a slight chance does not bear out.
    is_guessed = worst == "obscured" and flaws.get(worst, 0) >= _FINGER_FROM
    return advice(flaws, 0 if is_guessed else 0.3) or "Try from further away."


def advice_on_unread(flaws: Flaws) -> str:
    """For a page or a screen with no legible print, which is smaller still from further back."""
    of_light = {flaw: flaws.get(flaw, 0) for flaw in ("dark", "bright", "obscured")}
    return advice(of_light, LIKELY) or "Move closer and hold still."


def advice_on_cut_words(sides: Collection[Side]) -> str | None:
    if not sides:
        return None
    way = _TOWARDS[min(sides)] if len(set(sides)) == 1 else "back"
    return f"Words are cut off. Move the phone {way}."


def advice_on_plain(colour: str) -> str:
    if colour == "black":
        return "It is too dark, or the lens is covered. Uncover it or turn on a light."
    if colour == "white":
        return "If that is not what you expect, turn away from the light and move the phone back."
    # Light that has passed through a finger.
    if colour in ("red", "orange", "pink", "brown"):
        return "A finger may be covering the lens. If so, uncover it and try again."
    return "To see more than the colour, move the phone back and try again."


def _worst(flaws: Flaws) -> tuple[str, float]:
    harms = {flaw: flaws.get(flaw, 0) * harm for flaw, harm in _HARM.items()}
    # A dark photo looks blurred and covered too, but light is the cure.
    if "dark" in likely(flaws):
        harms["dark"] = max(harms.values())
    return max(harms.items(), key=lambda each: each[1])
