"""What a rater is shown. Nothing here says which system wrote a caption, so no page can."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from qacap.errors import QacapError
from qacap.feedback.judgement import MAX_TEXT_LENGTH
from qacap.study.protocol import Group, Question

SIDES = ("A", "B")
_CHOICES = {
    "preference": {
        "a": "Caption A",
        "b": "Caption B",
        "tie": "Equally good",
        "both_bad": "Both are bad",
    },
    "yes_no": {"1": "Yes", "0": "No"},
}


class AnswerError(QacapError):
    """An answer that is missing or not allowed, with the form field that it belongs to."""

    def __init__(self, message: str, field_name: str = "") -> None:
        super().__init__(message)
        self.field_name = field_name


@dataclass(frozen=True)
class AnswerField:
    """A question about the whole item, or about the caption at `side` on the screen."""

    question: Question
    side: int | None = None

    @property
    def name(self) -> str:
        suffix = "" if self.side is None else f".{SIDES[self.side]}"
        return f"q.{self.question.id}{suffix}"

    @property
    def choices(self) -> dict[str, str]:
        """Each value with its label. Empty where the answer is free text."""
        scale = {str(option.value): option.label for option in self.question.options}
        return _CHOICES.get(self.question.kind, scale)

    def read(self, form: Mapping[str, str]) -> str | float | None:
        """The answer in a submitted form, or None for a comment left blank."""
        given = form.get(self.name, "").replace("\r\n", "\n").strip()
        if not given and self.question.kind == "comment":
            return None
        if not given or (self.choices and given not in self.choices):
            raise AnswerError(f"Please answer: {self.question.text}", self.name)
        if self.question.kind in ("scale", "yes_no"):
            return float(given)
        return checked_text(given, self.name)

    def write(self, value: str | float) -> str:
        """A stored answer as the form holds it."""
        return str(int(value) if self.question.kind == "yes_no" else value)


@dataclass(frozen=True)
class Task:
    """An item, with its captions in the order of the screen and any earlier answers."""

    token: str
    number: int
    most: int
    captions: Sequence[str]
    context: str
    shows_photo: bool
    prompts: Sequence[AnswerField]
    group: Group
    answers: Mapping[str, str] = field(default_factory=dict)
    is_done: bool = False
    skip_reason: str | None = None


@dataclass(frozen=True)
class CheckStep:
    number: int
    text: str
    options: Sequence[str]
    group: Group

    @property
    def choices(self) -> dict[str, str]:
        return {option: option for option in self.options}


@dataclass(frozen=True)
class Finish:
    done: int
    completion_code: str | None


Step = Task | CheckStep | Finish


def prompts_for(questions: Sequence[Question], captions: int) -> Iterator[AnswerField]:
    """Identical captions are shown as one, and then there is no preference to ask."""
    for question in questions:
        if question.per_caption:
            yield from (AnswerField(question, side) for side in range(captions))
        elif question.kind != "preference" or captions == 2:
            yield AnswerField(question)


def checked_text(text: str, field_name: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise AnswerError(f"Please keep it under {MAX_TEXT_LENGTH:,} characters.", field_name)
    return text
