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
_TOWARDS = {"left": "left", "right": "right", "top": "up", "bottom": "down"}


def likely(flaws: Flaws) -> list[str]:
    """The flaws that the photo more likely has than not."""
    return [flaw for flaw, chance in flaws.items() if chance >= LIKELY]


def advice(flaws: Flaws, least_harm: float = 0.3) -> str | None:
    """How to cure the flaw whose chance times its harm is greatest, if that is great enough."""
    harms = {flaw: flaws.get(flaw, 0) * harm for flaw, harm in _HARM.items()}
    # A dark photo looks blurred and covered too, but light is the cure.
    if "dark" in likely(flaws):
        harms["dark"] = max(harms.values())
    worst = max(harms, key=harms.__getitem__)
    return ADVICE[worst] if harms[worst] >= least_harm else None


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
