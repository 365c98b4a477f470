"""What is wrong with a photo, and what its photographer can do about it."""

from collections.abc import Collection, Mapping

from qacap.reading import Side

# Each of VizWiz's flaws, with the chance that the photo has it.
Flaws = Mapping[str, float]

LIKELY = 0.5
# The first likely flaw gets the advice: a dark photo looks blurred too, but light is the cure.
ADVICE = {
    "dark": "Too dark. Turn on a light and try again.",
    "bright": "Too bright. Turn away from the light and try again.",
    "obscured": "Something is in the way. Move your fingers off the lens and try again.",
    "blur": "Blurred. Hold the phone still, a little further away, and try again.",
    "rotation": "Sideways or upside down. Turn the phone or the object and try again.",
    "framing": "Part of it is cut off. Move the phone back a little and try again.",
}
_TOWARDS = {"left": "left", "right": "right", "top": "up", "bottom": "down"}


def likely(flaws: Flaws) -> list[str]:
    """The flaws that the photo more likely has than not."""
    return [flaw for flaw, chance in flaws.items() if chance >= LIKELY]


def advice(flaws: Flaws, but_not: Collection[str] = ()) -> str | None:
    """How to cure the photo's worst flaw."""
    found = (flaw for flaw in ADVICE if flaw in likely(flaws) and flaw not in but_not)
    return ADVICE.get(next(found, ""))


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
