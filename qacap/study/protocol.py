"""What raters are asked: a small TOML file, frozen into each study that uses it."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from qacap.errors import QacapError, SettingError
from qacap.files import check_version, read_text
from qacap.settings import Settings, choose

VERSION = 1
SHIPPED = Path(__file__).parent / "protocols"
DEFAULT = "pairwise"
NOUN_OF_TASK = {"captions": "caption", "questions": "answer"}
NONE = "none"
"""The answer that no choice applies, or that no word is wrong."""
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"

Group = Literal["sighted", "screen_reader"]
GROUPS: tuple[Group, ...] = get_args(Group)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


def _identifier(given: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", given):
        raise ValueError(
            f"{given[:60]!r} cannot be an id. Use up to 40 small letters, digits and underscores, "
            "starting with a letter"
        )
    return given


Identifier = Annotated[str, AfterValidator(_identifier)]


class Option(Settings):
    """One step of a scale."""

    value: float
    label: Text


class Choice(Settings):
    """One answer to a single-choice or multiple-choice question."""

    id: Identifier
    label: Text


class Question(Settings):
    """One thing that raters are asked of each item, or of each caption in it."""

    id: Identifier
    kind: Literal[
        "preference",
        "scale",
        "yes_no",
        "single_choice",
        "multiple_choice",
        "wrong_words",
        "correction",
        "comment",
    ]
    text: Text
    hint: str = ""
    # A question is taken to need sight until its author says otherwise.
    asked_of: Literal["sighted", "screen_reader", "everyone"] = "sighted"
    options: tuple[Option, ...] = Field(default=(), max_length=11)
    choices: tuple[Choice, ...] = Field(default=(), max_length=20)
    level: Literal["ordinal", "interval"] = "ordinal"
    # This scale's share in a caption's total score, if the rubric has one.
    weight: float | None = None
    # What it takes for a caption to count as right: a scale's mean, or most raters' answer.
    right_from: float | None = None
    right_if: str | None = None

    @property
    def per_caption(self) -> bool:
        return self.kind not in ("preference", "comment")

    @property
    def labels(self) -> dict[str, str]:
        """Each choice's id and label. Ticking nothing is no answer, so "none" is a choice too."""
        own = {choice.id: choice.label for choice in self.choices}
        return own | {NONE: "None of these"} if self.kind == "multiple_choice" else own

    @model_validator(mode="after")
    def _check_scale(self) -> Self:
        if self.kind != "scale" and (self.options or {self.weight, self.right_from} != {None}):
            raise ValueError("only a scale has options, a weight or right_from")
        values = [option.value for option in self.options]
        if self.kind == "scale" and not 2 <= len(values) == len(set(values)):
            raise ValueError("a scale needs two or more options, each with its own value")
        return self

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        ids = [choice.id for choice in self.choices]
        if self.kind not in ("single_choice", "multiple_choice"):
            if ids:
                raise ValueError("only a single_choice or multiple_choice question has choices")
        elif not 2 <= len(ids) == len(set(ids)):
            raise ValueError("this question needs two or more choices, each with its own id")
        if self.kind == "multiple_choice" and NONE in ids:
            raise ValueError(f'qacap adds the choice "{NONE}" itself, so leave it out')
        allowed = {
            "yes_no": ["yes", "no"],
            "single_choice": ids,
            "multiple_choice": [NONE],
            "wrong_words": [NONE],
        }.get(self.kind, [])
        if self.right_if is not None and self.right_if not in allowed:
            raise ValueError(
                f"right_if must be {' or '.join(allowed)}"
                if allowed
                else f"a {self.kind} question has no right_if"
            )
        return self


class Check(Settings):
    """An attention check, asked once the rater has done `after` items."""

    after: int = Field(ge=1)
    text: Text
    options: tuple[Text, ...] = Field(min_length=2, max_length=9)
    answer: Text

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.answer not in self.options:
            raise ValueError("the answer must be one of the options")
        return self


class Protocol(Settings):
    """The instructions, consent text, questions and attention checks of a study."""

    format_version: int
    # With "questions", what is rated is each system's answer to the question of the photo's owner.
    task: Literal["captions", "questions"] = "captions"
    title: Text
    instructions: Text
    consent: Text
    shows_photo: bool = True
    questions: tuple[Question, ...] = Field(min_length=1, max_length=20)
    checks: tuple[Check, ...] = Field(max_length=50)

    @property
    def rates_answers(self) -> bool:
        return self.task == "questions"

    @property
    def noun(self) -> str:
        return NOUN_OF_TASK[self.task]

    @property
    def no_answer_text(self) -> str:
        """What raters read in place of a system's words, where it has none."""
        return f"The system {'could not tell' if self.rates_answers else 'gave no answer'}."

    @property
    def compares_pairs(self) -> bool:
        return any(question.kind == "preference" for question in self.questions)

    @property
    def main_group(self) -> Group:
        """The raters whom a plan counts, and whose questions a model answers."""
        return "sighted" if self.questions_for("sighted") else "screen_reader"

    def questions_for(self, group: Group) -> list[Question]:
        return [each for each in self.questions if each.asked_of in (group, "everyone")]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len({question.id for question in self.questions}) < len(self.questions):
            raise ValueError("two questions have the same id")
        return self


def markable_words(shown: str) -> list[str]:
    """The parts of a caption that a rater can mark. Chinese and Japanese go by the character."""
    return re.findall(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+", shown)


def shipped_protocols(task: str = "captions") -> list[str]:
    """The names of the protocols that come with qacap."""
    return sorted(file.stem for file in _folder(task).glob("*.toml") if file.stem != "defaults")


def read_protocol(name_or_file: str | os.PathLike[str], task: str = "captions") -> Protocol:
    """Read a shipped protocol or a researcher's own. `defaults.toml` fills what it leaves out."""
    shipped = shipped_protocols(choose("task", [task], list(NOUN_OF_TASK))[0])
    file = _folder(task) / f"{name_or_file}.toml" if name_or_file in shipped else Path(name_or_file)
    if name_or_file not in shipped and name_or_file in shipped_protocols():
        raise SettingError(
            f"The protocol {name_or_file} is for captions. For answers to questions, choose from: "
            f"{', '.join(shipped)}."
        )
    if not file.is_file():
        raise SettingError(
            f"Unknown protocol {str(name_or_file)!r}. Give a TOML file, or choose from: "
            f"{', '.join(shipped)}."
        )
    try:
        values = tomllib.loads(read_text(file))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingError(f"{file} is not TOML: {error}.") from None
    try:
        check_version(file, "protocol", values.get("format_version", VERSION), VERSION)
    except QacapError as error:
        raise SettingError(str(error)) from None
    defaults = tomllib.loads(read_text(SHIPPED / "defaults.toml"))
    return Protocol.parse(defaults | values | ({} if task == "captions" else {"task": task}), file)


def _folder(task: str) -> Path:
    return SHIPPED / "for-answers" if task == "questions" else SHIPPED
