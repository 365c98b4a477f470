"""What a rater is shown, and the form that maps an item's sides on screen to its systems.

No step says which system wrote a caption, so no page can.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from sqlite_utils import Database

from qacap.database.sqlite_file import timestamp
from qacap.study.protocol import Group
from qacap.study.rating.assignment import Exclusion, RaterState, most_items, oldest_live_lease
from qacap.study.rating.fields import (
    AnswerError,
    AnswerField,
    Showing,
    StoredForm,
    given_texts,
)


@dataclass(frozen=True)
class Task:
    """An item, with its captions in the order of the screen and what its form holds."""

    token: str
    number: int
    most: int
    captions: Sequence[str]
    given: Mapping[str, str]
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


class TooLateError(AnswerError):
    """The rater has finished, or the study has closed, so the answer cannot be taken."""


@dataclass(frozen=True)
class AnswerForm:
    db: Database
    rater: RaterState
    token: str
    showing: Showing
    given: Mapping[str, str]
    group: Group
    id: int
    number: int | None
    leased_at: str
    skip_reason: str | None

    @classmethod
    def open(cls, db: Database, rater: RaterState, token: str) -> Self:
        row = db.execute(
            """select a.id, a.shown, b.id, b.shown, swapped, context, question, right_answer,
                reference_captions, rater_group, assignments.id, number, leased_at, skip_reason
            from assignments
            join study_photos on study_photos.id = photo_id
            join items on items.id = item_id
            join captions as a on a.id = caption_a
            left join captions as b on b.id = caption_b
            where token = ? and rater_id = ?""",
            [token, rater.id],
        ).fetchone()
        if row is None:
            raise AnswerError("This item is not one of yours. Open the study's link again.")
        a, a_text, b, b_text, swapped, context, question, answer, references, group, *rest = row
        protocol, captions = rater.study.protocol, [(a, a_text), (b, b_text)][: 2 if b else 1]
        showing = Showing(protocol, group, captions, bool(swapped))
        given = given_texts(protocol, context, question, answer, json.loads(references))
        return cls(db, rater, token, showing, given, group, *rest)

    def as_task(self) -> Task:
        number = self.number or self.rater.done + 1
        return Task(
            token=self.token,
            number=number,
            most=most_items(self.db, self.rater),
            captions=list(self.showing.sides),
            given=self.given,
            shows_photo=self.group == "sighted" and self.rater.study.protocol.shows_photo,
            fields=self.showing.fields,
            answers=self.showing.write(self._stored()),
            group=self.rater.group,
            is_done=self.number is not None,
            skip_reason=self.skip_reason,
            can_go_back=number - 1 > self.rater.final_items,
        )

    def is_changed_by(self, form: Mapping[str, str]) -> bool:
        """Whether the rater has typed or ticked anything since the item was shown."""
        shown = self.showing.write(self._stored())
        return any(field.values_in(form) != field.values_in(shown) for field in self.showing.fields)

    def save(self, form: Mapping[str, str]) -> None:
        self._replace(self.showing.read(form), skip_reason=None)

    def skip(self, reason: str) -> None:
        self._replace({}, reason)

    def _replace(self, answers: StoredForm, skip_reason: str | None) -> None:
        # A double click or a retry sends what is already there.
        if self.number and (answers, skip_reason) == (self._stored(), self.skip_reason):
            return
        self._refuse_if_too_late()
        self.db.execute("delete from answers where assignment_id = ?", [self.id])
        self.db.conn.executemany(
            "insert into answers values (?, ?, ?, ?)",
            [(self.id, *key, value) for key, value in answers.items()],
        )
        self.db.execute(
            """update assignments set
                state = iif(:reason is null, 'rated', 'skipped'), skip_reason = :reason,
                saved_at = :now, changes = changes + (number is not null),
                number = ifnull(number, :number),
                seconds = ifnull(
                    seconds, round((julianday(:now) - julianday(leased_at)) * 86400, 1)
                )
            where id = :id""",
            {
                "id": self.id,
                "reason": skip_reason,
                "now": timestamp(),
                "number": self.rater.done + 1,
            },
        )

    def _refuse_if_too_late(self) -> None:
        study = self.rater.study
        if self.number and self.number <= self.rater.final_items:
            raise TooLateError("That change was not saved: you have finished, so it is too late.")
        # The item that was on a rater's screen when the study closed is still taken.
        is_on_screen = self.number is None and self.leased_at >= oldest_live_lease(study)
        if study.state == "closed" and not is_on_screen:
            raise TooLateError("That answer was not saved, because the study has closed.")

    def _stored(self) -> StoredForm:
        if self.number is None:
            return {}
        query = "select question, caption_id, value from answers where assignment_id = ?"
        return {(row[0], row[1]): row[2] for row in self.db.execute(query, [self.id])}
