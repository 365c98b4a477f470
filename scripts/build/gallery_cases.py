"""The rule that chooses the gallery's cases, so that nobody picks the most flattering one."""

from collections.abc import Sequence
from dataclasses import dataclass

from qacap.evaluation.rightness import RIGHT_FROM
from qacap.photos.noise import Noise
from qacap.ui.captioning.gallery import GalleryCase, Outcome

ROLES: tuple[Outcome, ...] = ("win", "tie", "both-wrong")


@dataclass(frozen=True)
class Candidate:
    """A photo under one noise, and how close each model's caption came to its references."""

    photo: str
    noise: Noise
    baseline: float
    dualnet: float

    @property
    def outcome(self) -> Outcome:
        if self.dualnet >= RIGHT_FROM:
            return "tie" if self.baseline >= RIGHT_FROM else "win"
        return "loss" if self.baseline >= RIGHT_FROM else "both-wrong"


def choose_cases(candidates: Sequence[Candidate]) -> list[GalleryCase]:
    """For each role, the candidate with that outcome in which DualNet's lead is the median.

    Of two middle ones, it is the one with the smaller lead. A role with no candidate is left out.
    """
    cases = []
    for role in ROLES:
        fitting = [each for each in candidates if each.outcome == role]
        fitting.sort(key=lambda each: each.dualnet - each.baseline)
        if fitting:
            median = fitting[(len(fitting) - 1) // 2]
            cases.append(GalleryCase(role=role, photo=median.photo, noise=median.noise))
    return cases
