"""What a rater is shown. Nothing here says which system wrote a caption, so no page can."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from qacap.study.protocol import Group
from qacap.study.rating.fields import AnswerField
from qacap.study.rating.standing import Exclusion


@dataclass(frozen=True)
class Task:
    """An item, with its captions in the order of the screen and what its form holds."""

    token: str
    number: int
    most: int
    captions: Sequence[str]
    context: str
    question: str
    right_answer: str
    shows_photo: bool
    fields: Sequence[AnswerField]
    answers: Mapping[str, str]
    # The rater's group now. They may have answered this item before they changed it.
    group: Group
    is_done: bool
    skip_reason: str | None
    can_go_back: bool


@dataclass(frozen=True)
class CheckStep:
    """An attention check."""

    number: int
    text: str
    options: Sequence[str]
    group: Group

    @property
    def choices(self) -> dict[str, str]:
        return {option: option for option in self.options}


@dataclass(frozen=True)
class Finish:
    """The end. `done` includes the items that were skipped, and only an answer earns the code."""

    done: int
    completion_code: str | None
    skipped: int = 0
    cause: Literal["no_more_items", "paused", "closed", "excluded"] = "no_more_items"
    can_carry_on: bool = False

    @property
    def answered(self) -> int:
        return self.done - self.skipped


@dataclass(frozen=True)
class Interruption:
    """The rater cannot go on for now, and has not finished."""

    cause: Literal["paused"] | Exclusion
    answered: int = 0


Step = Task | CheckStep | Finish | Interruption
