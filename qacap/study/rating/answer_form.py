"""One assignment's answers, and the mapping between the sides on screen and the systems."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from sqlite_utils import Database

from qacap.database.sqlite_file import timestamp
from qacap.study.rating.assignment import RaterState, most_items
from qacap.study.rating.steps import AnswerError, AnswerField, Task, prompts_for

_OTHER_SIDE: dict[str | float, str] = {"a": "b", "b": "a"}
_Answers = dict[tuple[str, int | None], str | float]


@dataclass(frozen=True)
class AnswerForm:
    db: Database
    seat: RaterState
    id: int
    token: str
    number: int | None
    swapped: bool
    skip_reason: str | None
    context: str
    # Each text in the order of the screen, with the captions that it stands for.
    sides: dict[str, list[int]]

    @classmethod
    def open(cls, db: Database, seat: RaterState, token: str) -> Self:
        row = db.execute(
            """select assignments.id, number, swapped, skip_reason, context,
                a.id, a.shown, b.id, b.shown
            from assignments
            join study_photos on study_photos.id = photo_id
            join items on items.id = item_id
            join captions as a on a.id = caption_a
            left join captions as b on b.id = caption_b
            where token = ? and rater_id = ?""",
            [token, seat.rater],
        ).fetchone()
        if row is None:
            raise AnswerError("This item is not one of yours. Open the study's link again.")
        key, number, swapped, skip_reason, context, a, a_text, b, b_text = row
        sides: dict[str, list[int]] = {}
        for caption, text in [(a, a_text), (b, b_text)][:: -1 if swapped else 1]:
            if caption is not None:
                sides.setdefault(text, []).append(caption)
        return cls(db, seat, key, token, number, bool(swapped), skip_reason, context, sides)

    @property
    def prompts(self) -> list[AnswerField]:
        questions = self.seat.study.protocol.questions_for(self.seat.group)
        return list(prompts_for(questions, len(self.sides)))

    def as_task(self) -> Task:
        stored = self._stored()
        answers = {
            prompt.name: prompt.write(self._unswap(prompt, stored[key]))
            for prompt in self.prompts
            if (key := self._keys(prompt)[0]) in stored
        }
        return Task(
            token=self.token,
            number=self.number or self.seat.done + 1,
            most=most_items(self.db, self.seat),
            captions=list(self.sides),
            context=self.context,
            shows_photo=self.seat.group == "sighted" and self.seat.study.protocol.shows_photo,
            prompts=self.prompts,
            answers=answers,
            group=self.seat.group,
            is_done=self.number is not None,
            skip_reason=self.skip_reason,
        )

    def save(self, form: Mapping[str, str]) -> None:
        answers = {
            key: self._unswap(prompt, value)
            for prompt in self.prompts
            if (value := prompt.read(form)) is not None
            for key in self._keys(prompt)
        }
        self._replace(answers, skip_reason=None)

    def skip(self, reason: str) -> None:
        self._replace({}, reason)

    def _replace(self, answers: _Answers, skip_reason: str | None) -> None:
        # A double click or a retry sends what is already there.
        if self.number and (answers, skip_reason) == (self._stored(), self.skip_reason):
            return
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
                "number": self.seat.done + 1,
            },
        )

    def _stored(self) -> _Answers:
        if self.number is None:
            return {}
        query = "select question, caption_id, value from answers where assignment_id = ?"
        return {(row[0], row[1]): row[2] for row in self.db.execute(query, [self.id])}

    def _keys(self, prompt: AnswerField) -> list[tuple[str, int | None]]:
        captions = [None] if prompt.side is None else list(self.sides.values())[prompt.side]
        return [(prompt.question.id, caption) for caption in captions]

    def _unswap(self, prompt: AnswerField, value: str | float) -> str | float:
        """From the screen's order to the item's, or back: the mapping is its own inverse."""
        if self.swapped and prompt.question.kind == "preference":
            return _OTHER_SIDE.get(value, value)
        return value
