"""The rule that chooses the gallery's cases, so that nobody picks the most flattering one."""

from collections.abc import Sequence
from dataclasses import dataclass

from qacap.evaluation.rightness import RIGHT_FROM, closeness, names_wrong_thing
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
    baseline_invents: bool = False
    dualnet_invents: bool = False

    @classmethod
    def judge(
        cls, photo: str, noise: Noise, captions: Sequence[str], references: Sequence[str]
    ) -> "Candidate":
        """`captions` are the baseline's and DualNet's."""
        baseline, dualnet = (closeness(each, references) for each in captions)
        invents = (names_wrong_thing(each, references) for each in captions)
        return cls(photo, noise, baseline, dualnet, *invents)

    @property
    def outcome(self) -> Outcome:
        # A box of the wrong medicine is close in meaning, and must never be shown as a win.
        baseline_is_right = self.baseline >= RIGHT_FROM and not self.baseline_invents
        if self.dualnet >= RIGHT_FROM and not self.dualnet_invents:
            return "tie" if baseline_is_right else "win"
        return "loss" if baseline_is_right else "both-wrong"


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
