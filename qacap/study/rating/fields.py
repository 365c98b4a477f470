"""An item as a form, for a rater or a model, and the way between its values and stored answers."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from qacap.errors import QacapError
from qacap.feedback.judgement import MAX_TEXT_LENGTH
from qacap.metrics.vqa import commonest, is_declined
from qacap.study.design import NO_ANSWER
from qacap.study.protocol import NONE, Group, Protocol, Question, markable_words

SIDES = ("A", "B")
_NOBODY_KNEW = "It cannot be told from this photo."
_OTHER_SIDE: dict[str | float, str] = {"a": "b", "b": "a"}

StoredForm = dict[tuple[str, int | None], str | float]
"""Answers by their question, and by their caption's id if they are about one."""


class AnswerError(QacapError):
    """An answer that is missing or not allowed, with the form field that it belongs to."""

    def __init__(self, message: str, field_name: str = "") -> None:
        super().__init__(message)
        self.field_name = field_name


@dataclass(frozen=True)
class AnswerField:
    """A question about the whole item, or about the `caption` at `side` on the screen.

    Where several answers can be ticked, each has a box named NAME.VALUE, and the stored answer is
    the ticked values with spaces between. A word's value is its place in the caption, from 1.
    """

    question: Question
    side: int | None = None
    caption: str = ""
    noun: str = "caption"

    @property
    def name(self) -> str:
        suffix = "" if self.side is None else f".{SIDES[self.side]}"
        return f"q.{self.question.id}{suffix}"

    @property
    def takes_several(self) -> bool:
        return self.question.kind in ("multiple_choice", "wrong_words")

    @property
    def choices(self) -> dict[str, str]:
        """Each value with its label. Empty where the answer is free text."""
        question = self.question
        if question.kind == "wrong_words":
            words = enumerate(markable_words(self.caption), 1)
            return {str(place): word for place, word in words} | {NONE: "None of the words"}
        if question.kind == "scale":
            return {str(option.value): option.label for option in question.options}
        if question.kind == "preference":
            sides = {side.lower(): f"{self.noun.capitalize()} {side}" for side in SIDES}
            return sides | {"tie": "Equally good", "both_bad": "Both are bad"}
        return {"1": "Yes", "0": "No"} if question.kind == "yes_no" else question.labels

    @property
    def starting_values(self) -> dict[str, str]:
        """What the form holds before the rater has touched it."""
        is_prefilled = self.question.kind == "correction" and self.caption != NO_ANSWER
        return {self.name: self.caption} if is_prefilled else {}

    def values_in(self, form: Mapping[str, str]) -> dict[str, str]:
        """The part of a submitted form that belongs to this field, less what is blank."""
        if self.takes_several:
            boxes = (f"{self.name}.{value}" for value in self.choices)
            return {box: "on" for box in boxes if form.get(box)}
        given = form.get(self.name, "").replace("\r\n", "\n").strip()
        return {self.name: given} if given else {}

    def read(self, form: Mapping[str, str]) -> str | float | None:
        """The answer in a submitted form, or None for a comment left blank."""
        values = self.values_in(form)
        if self.takes_several:
            return self._read_boxes([box.rpartition(".")[2] for box in values])
        given = values.get(self.name, "")
        if not given and self.question.kind == "comment":
            return None
        if not given or (self.choices and given not in self.choices):
            raise AnswerError(f"Please answer: {self.question.text}", self.name)
        if self.question.kind in ("scale", "yes_no"):
            return float(given)
        return checked_text(given, self.name)

    def write(self, value: str | float) -> dict[str, str]:
        """A stored answer as the form holds it."""
        if self.takes_several:
            return {f"{self.name}.{each}": "on" for each in str(value).split()}
        return {self.name: str(int(value) if self.question.kind == "yes_no" else value)}

    def unswapped(self, value: str | float, swapped: bool) -> str | float:
        """From the screen's order to the item's, or back: the mapping is its own inverse."""
        is_turned = swapped and self.question.kind == "preference"
        return _OTHER_SIDE.get(value, value) if is_turned else value

    def _read_boxes(self, ticked: list[str]) -> str:
        none, first_box = self.choices[NONE], f"{self.name}.{next(iter(self.choices))}"
        if not ticked:
            raise AnswerError(f'Please answer, or tick "{none}": {self.question.text}', first_box)
        if NONE in ticked and len(ticked) > 1:
            raise AnswerError(f'Please untick either "{none}" or the rest.', f"{self.name}.{NONE}")
        return " ".join(ticked)


class Showing:
    """An item's captions in one order on the screen, with the fields that ask about them."""

    def __init__(
        self, protocol: Protocol, group: Group, captions: Sequence[tuple[int, str]], swapped: bool
    ) -> None:
        """`captions` holds each one's id and its blinded text, in the item's own order."""
        self.swapped = swapped
        # Each text in the order of the screen, with the captions that it stands for.
        self.sides: dict[str, list[int]] = {}
        for caption, text in captions[:: -1 if swapped else 1]:
            self.sides.setdefault(text, []).append(caption)
        self.fields = list(_fields(protocol.questions_for(group), list(self.sides), protocol.noun))

    def read(self, form: Mapping[str, str]) -> StoredForm:
        return {
            key: field.unswapped(value, self.swapped)
            for field in self.fields
            if (value := field.read(form)) is not None
            for key in self._keys(field)
        }

    def write(self, stored: StoredForm) -> dict[str, str]:
        values: dict[str, str] = {}
        for field in self.fields:
            if (key := self._keys(field)[0]) in stored:
                values |= field.write(field.unswapped(stored[key], self.swapped))
            else:
                values |= field.starting_values
        return values

    def _keys(self, field: AnswerField) -> list[tuple[str, int | None]]:
        captions = [None] if field.side is None else self.sides[field.caption]
        return [(field.question.id, caption) for caption in captions]


def given_texts(
    protocol: Protocol, context: str, question: str, right_answer: str, references: Sequence[str]
) -> dict[str, str]:
    """What is shown with a photo, by its title. A caption's references would sway the rating."""
    peoples = commonest(references) if protocol.rates_answers else ""
    given = {
        "Text on the page": context,
        "The person asked": question,
        "The right answer": right_answer,
        "People’s commonest answer": _NOBODY_KNEW if peoples and is_declined(peoples) else peoples,
    }
    return {title: text for title, text in given.items() if text}


def _fields(
    questions: Sequence[Question], captions: Sequence[str], noun: str = ""
) -> Iterator[AnswerField]:
    """Identical captions are shown as one, and then there is no preference to ask."""
    for question in questions:
        if question.per_caption:
            for side, caption in enumerate(captions):
                if question.kind != "wrong_words" or caption != NO_ANSWER:
                    yield AnswerField(question, side, caption, noun)
        elif question.kind != "preference" or len(captions) == 2:
            yield AnswerField(question, noun=noun)


def has_something_to_ask(questions: Sequence[Question], captions: Collection[str]) -> bool:
    """Whether an item with these distinct captions is worth a rater's time."""
    only_comments = all(each.kind == "comment" for each in questions)
    fields = _fields(questions, list(captions))
    return any(only_comments or each.question.kind != "comment" for each in fields)


def checked_text(text: str, field_name: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise AnswerError(f"Please keep it under {MAX_TEXT_LENGTH:,} characters.", field_name)
    return text
