"""The things that a rater can do. Every one can be repeated without harm."""

import hmac
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from math import ceil

from sqlite_utils import Database

from qacap.database.sqlite_file import SqliteFile, timestamp
from qacap.errors import QacapError
from qacap.study.catalogue import Study, find_rater, find_study
from qacap.study.protocol import Group
from qacap.study.rating.assignment import (
    RaterState,
    end_of_hold,
    lease_item,
    recount,
    release_idle_places,
    set_exclusion,
)
from qacap.study.rating.fields import AnswerError, checked_text
from qacap.study.rating.steps import (
    AnswerForm,
    CheckStep,
    Finish,
    Interruption,
    Step,
    Task,
    TooLateError,
)

MAX_RATER_ID_LENGTH = 200
# A shorter ID, such as "ann", may be an ordinary word of an answer.
_SHORTEST_HIDDEN_ID = 16
# One that qacap or Prolific made up.
_UNGUESSABLE_ID = re.compile("[0-9a-f]{16,}")


class UnknownRaterError(QacapError):
    """Someone who has not consented."""


class ErasedRaterError(QacapError):
    """Someone who has been erased, and cannot join the study again."""


class WrongKeyError(QacapError):
    """Someone who gave a rater's ID, but not their key."""


class RaterSession:
    """One rater in one study. An action returns the next step, and only once it is on the disk.

    A place opens only with the `key` that it was joined with. The operator's own code needs none.
    """

    def __init__(
        self, database: SqliteFile, study: Study, rater_id: str, key: str | None = None
    ) -> None:
        if not 0 < len(rater_id.strip()) <= MAX_RATER_ID_LENGTH:
            raise AnswerError(f"A rater ID must have 1 to {MAX_RATER_ID_LENGTH} characters.")
        self._database = database
        self._study = study
        self._id = rater_id.strip()
        self._hashes = study.possible_hashes(rater_id)
        self._key_digest = None if key is None else study.key_digest(key)

    def join(self, group: Group, from_prolific: bool = False) -> Step:
        """Record consent. A rater who has joined before keeps their group."""
        self._refuse_group_without_questions(group)
        with self._database.writing() as db:
            study = find_study(db, self._study.name)
            if find_rater(db, study, self._hashes) is None:
                self._refuse_if_erased(db)
                if study.state != "open":
                    raise UnknownRaterError(f"Nobody can join while the study is {study.state}.")
                raw_id = self._id if from_prolific else None
                db.execute(
                    """insert into raters
                        (study_id, hash, key_digest, rater_group, consented_at, prolific_id)
                    values (?, ?, ?, ?, ?, ?)""",
                    [
                        study.id,
                        study.rater_hash(self._id),
                        self._key_digest,
                        group,
                        timestamp(),
                        raw_id,
                    ],
                )
            return self._next(db)

    def resume(self) -> Step:
        with self._database.writing() as db:
            return self._next(db)

    def revisit(self, number: int) -> Step:
        """An item that the rater can still change, or failing that the place where they are."""
        with self._database.reading() as db:
            earlier = _earlier_task(db, self._rater(db), number)
        return earlier or self.resume()

    def task(self, token: str) -> Task:
        """One of the rater's items, without writing anything."""
        with self._database.reading() as db:
            return AnswerForm.open(db, self._rater(db), token).as_task()

    def seconds_until_stored(self) -> int:
        """How long it is until all that the rater did must have reached a lagging bucket."""
        if not (upload := self._database.upload_seconds):
            return 0
        query = """select max(consented_at, ifnull(finished_at, ''), (
                select ifnull(max(saved_at), '') from assignments where rater_id = raters.id))
            from raters where id = ?"""
        with self._database.reading() as db:
            (latest,) = db.execute(query, [self._rater(db).id]).fetchone()
        since = datetime.now(UTC) - datetime.fromisoformat(latest)
        return max(0, ceil(upload - since.total_seconds()))

    def is_changed(self, token: str, form: Mapping[str, str]) -> bool:
        """Whether the form of one of the rater's items holds anything that is not saved."""
        with self._database.reading() as db:
            return AnswerForm.open(db, self._rater(db), token).is_changed_by(form)

    def answer(self, token: str, form: Mapping[str, str], then: int | None = None) -> Step:
        """Save an answer, and go to the item numbered `then` or else to the one after this."""
        with self._database.writing() as db:
            item = AnswerForm.open(db, self._rater(db), token)
            item.save({name: self._without_own_id(text) for name, text in form.items()})
            return self._after(db, item, then)

    def skip(self, token: str, reason: str) -> Step:
        if not reason.strip():
            raise AnswerError("Please say why you are skipping this item.", "reason")
        with self._database.writing() as db:
            item = AnswerForm.open(db, self._rater(db), token)
            item.skip(checked_text(self._without_own_id(reason.strip()), "reason"))
            return self._after(db, item, None)

    def answer_check(self, number: int, answer: str) -> Step:
        """The first answer stands. A wrong one flags the rater, who is not told."""
        checks = self._study.protocol.checks
        if not (1 <= number <= len(checks) and answer in checks[number - 1].options):
            raise AnswerError("Please choose an answer.", "answer")
        passed = answer == checks[number - 1].answer
        with self._database.writing() as db:
            rater = self._rater(db)
            if rater.study.state == "closed":
                raise TooLateError("That question is no longer needed.")
            db.execute(
                "insert into checks values (?, ?, ?, ?, ?) on conflict do nothing",
                [rater.id, number, answer, passed, timestamp()],
            )
            if not passed:
                recount(db, rater.id)
            return self._next(db)

    def change_group(self, group: Group) -> Step:
        """Answers given in the other group are kept, but count only if the rater changes back."""
        self._refuse_group_without_questions(group)
        with self._database.writing() as db:
            rater = self._rater(db)
            if group != rater.group:
                _refuse_if_final(rater)
                query = "delete from assignments where rater_id = ? and number is null"
                db.execute(query, [rater.id])
                db.execute("update raters set rater_group = ? where id = ?", [group, rater.id])
                recount(db, rater.id)
            return self._next(db)

    def finish_early(self) -> Step:
        """Finish during a pause, for a paid rater whose time is running."""
        with self._database.writing() as db:
            step = self._next(db)
            if isinstance(step, Interruption) and step.cause == "paused":
                return _finish(db, self._rater(db), early=True)
            return step

    def carry_on(self) -> Step:
        """Take up the work again, for a paid rater whom a pause or a close cut short."""
        with self._database.writing() as db:
            step = self._next(db)
            if isinstance(step, Finish) and step.can_carry_on:
                _unfinish(db, self._rater(db))
                return self._next(db)
            return step

    def leave(self) -> Step:
        """Withdraw. The rater's answers are kept unused, and their items go to others."""
        with self._database.writing() as db:
            rater = self._rater(db)
            if rater.exclusion in (None, "idle"):
                _refuse_if_final(rater)
                set_exclusion(db, rater.id, "left")
            return self._next(db)

    def rejoin(self) -> Step:
        """Undo `leave`."""
        with self._database.writing() as db:
            rater = self._rater(db)
            if rater.exclusion == "left":
                _refuse_if_final(rater)
                set_exclusion(db, rater.id, None)
            return self._next(db)

    def _rater(self, db: Database) -> RaterState:
        # Read afresh: the operator may have paused or extended the study, from any process.
        study = find_study(db, self._study.name)
        if (rater := find_rater(db, study, self._hashes)) is None:
            self._refuse_if_erased(db)
            raise UnknownRaterError("You have not joined this study. Open its link again.")
        state = RaterState.read(db, study, rater)
        given, needed = self._key_digest, state.key_digest
        if given and needed and not hmac.compare_digest(given, needed):
            raise WrongKeyError("That is not this rater's key.")
        return state

    def _next(self, db: Database) -> Step:
        return _next_step(db, self._rater(db))

    def _after(self, db: Database, item: AnswerForm, then: int | None) -> Step:
        rater = RaterState.read(db, item.rater.study, item.rater.id)
        # A rater from before there were keys gets one with their next answer, and not with a mere
        # visit, which a mail scanner may make. An ID that cannot be guessed is a key already.
        if not (rater.key_digest or _UNGUESSABLE_ID.fullmatch(self._id)):
            query = "update raters set key_digest = ? where id = ?"
            db.execute(query, [self._key_digest, rater.id])
        if then is None:
            then = item.number + 1 if item.number else 0
        return _earlier_task(db, rater, then) or _next_step(db, rater)

    def _without_own_id(self, text: str) -> str:
        """Paid raters often sign their comments, and comments are exported."""
        return text.replace(self._id, "[ID]") if len(self._id) >= _SHORTEST_HIDDEN_ID else text

    def _refuse_if_erased(self, db: Database) -> None:
        query = "select 1 from erased_raters where study_id = ? and mark in (?, ?)"
        marks = map(self._study.erasure_mark, self._hashes)
        if db.execute(query, [self._study.id, *marks]).fetchone():
            raise ErasedRaterError(
                "The answers given under this ID have been erased, and it cannot take part again."
            )

    def _refuse_group_without_questions(self, group: Group) -> None:
        if not self._study.protocol.questions_for(group):
            needs = "sight" if group == "screen_reader" else "a screen-reader user"
            raise AnswerError(
                f"Sorry: every question in this study needs {needs}. Nothing was stored.",
                "screen_reader",
            )


def assigned_picture(database: SqliteFile, token: str) -> bytes | None:
    """The JPEG of the item that was assigned under this token."""
    with database.reading() as db:
        query = "select jpeg from assignments join pictures using (view_id) where token = ?"
        row = db.execute(query, [token]).fetchone()
    return None if row is None else bytes(row[0])


def _earlier_task(db: Database, rater: RaterState, number: int) -> Task | None:
    may_change = rater.study.state != "closed" and rater.exclusion in (None, "idle")
    if not (may_change and rater.final_items < number <= rater.done):
        return None
    query = "select token from assignments where rater_id = ? and number = ?"
    (token,) = db.execute(query, [rater.id, number]).fetchone()
    return AnswerForm.open(db, rater, token).as_task()


def _refuse_if_final(rater: RaterState) -> None:
    if rater.final_items or rater.study.state == "closed":
        raise TooLateError("That can no longer be changed. Ask the person who gave you the link.")


def _next_step(db: Database, rater: RaterState) -> Step:
    state = rater.study.state
    if rater.exclusion == "idle" and state != "closed":
        set_exclusion(db, rater.id, None)
        rater = RaterState.read(db, rater.study, rater.id)
    if rater.exclusion not in (None, "idle", "operator"):
        return Interruption(rater.exclusion)
    if rater.exclusion or state == "closed" or (state == "paused" and rater.finished):
        return _finish(db, rater, early=True)
    # Someone who has earned their completion code must find it again, not more work.
    if rater.is_paid and rater.finished:
        ending = _finish(db, rater, early=rater.stopped_early)
        return replace(ending, can_carry_on=bool(rater.stopped_early))
    if rater.is_paid and not rater.final_items:
        query = "update raters set held_until = ? where id = ?"
        db.execute(query, [end_of_hold(rater.study), rater.id])
    if state == "paused":
        return Interruption("paused", rater.done - _skipped(db, rater))
    if (work := _next_work(db, rater)) is None:
        return _finish(db, rater, early=False)
    if rater.finished:
        _unfinish(db, rater)
    return work


def _finish(db: Database, rater: RaterState, early: bool) -> Finish:
    """Make the rater's answers final. One who has given none has not finished, and gets no code."""
    skipped = _skipped(db, rater)
    has_answered = rater.done > skipped
    is_news = not rater.finished or rater.done > rater.final_items
    if has_answered and (is_news or (rater.stopped_early and not early)):
        db.execute(
            """update raters set finished_at = ?, stopped_early = ?, final_items = ?,
                held_until = null
            where id = ?""",
            [timestamp(), early, rater.done, rater.id],
        )
    code = rater.study.settings.completion_code if has_answered else None
    if rater.study.state != "open":
        return Finish(rater.done, code, skipped, rater.study.state)
    return Finish(rater.done, code, skipped, "excluded" if rater.exclusion else "no_more_items")


def _unfinish(db: Database, rater: RaterState) -> None:
    """The answers that were final stay so."""
    db.execute("update raters set finished_at = null, stopped_early = 0 where id = ?", [rater.id])


def _next_work(db: Database, rater: RaterState) -> Step | None:
    if check := _due_check(db, rater, at_end=False):
        return check
    release_idle_places(db, rater.study)
    if token := lease_item(db, rater):
        return AnswerForm.open(db, rater, token).as_task()
    return _due_check(db, rater, at_end=True) if rater.done else None


def _due_check(db: Database, rater: RaterState, at_end: bool) -> CheckStep | None:
    """A rater who runs out of items early still gets every check."""
    rows = db.execute("select number from checks where rater_id = ?", [rater.id])
    answered = {number for (number,) in rows}
    for number, check in enumerate(rater.study.protocol.checks, 1):
        if number not in answered and (at_end or check.after <= rater.done):
            return CheckStep(number, check.text, check.options, rater.group)
    return None


def _skipped(db: Database, rater: RaterState) -> int:
    query = "select count(*) from assignments where rater_id = ? and state = 'skipped'"
    return int(db.execute(query, [rater.id]).fetchone()[0])
