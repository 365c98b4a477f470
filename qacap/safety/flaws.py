"""What is wrong with a photo, and what its photographer can do about it."""

from collections.abc import Mapping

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


def likely(flaws: Flaws) -> list[str]:
    return [flaw for flaw, chance in flaws.items() if chance >= LIKELY]


def advice(flaws: Flaws) -> str | None:
    return next((text for flaw, text in ADVICE.items() if flaw in likely(flaws)), None)
