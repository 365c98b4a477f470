"""Whether a comparison is settled, and how many more answers would settle it."""

import math
from dataclasses import dataclass
from typing import Literal

from scipy.special import ndtri

from qacap.study.statistics.jackknife import Figure

POWER = 0.8

State = Literal["above", "below", "level", "open", "unknown"]


@dataclass(frozen=True)
class Outlook:
    state: State
    """Whether the first system is above, below or level with the second, or it is still open."""
    more: int | None
    """Further answers needed. None if there is no interval to judge by."""


def outlook(figure: Figure, answers: int, even: float, negligible: float) -> Outlook:
    """`even` is the figure's value when the systems are equal.

    The number assumes that the gap seen is the true one, and that photos and raters grow in step.
    """
    if figure.low is None or figure.high is None:
        return Outlook("unknown", None)
    if not figure.low <= even <= figure.high:
        return Outlook("above" if figure.low > even else "below", 0)
    if even - negligible < figure.low and figure.high < even + negligible:
        return Outlook("level", 0)
    gap = abs(figure.value - even)
    # Either conclusion will do: that there is a gap, or that it is negligible.
    distance = max(gap, negligible - gap)
    error = (figure.high - figure.low) / 2 / ndtri(0.975)
    needed = answers * ((ndtri(0.975) + ndtri(POWER)) * error / distance) ** 2
    return Outlook("open", max(math.ceil(needed - answers), 1))
