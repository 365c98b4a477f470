"""A rater's way through a study. Every action can be repeated without harm."""

from collections.abc import Mapping

from sqlite_utils import Database

from qacap.database.sqlite_file import SqliteFile, timestamp
from qacap.errors import QacapError
from qacap.study.catalogue import Study, find_study
from qacap.study.protocol import Group
from qacap.study.rating.answer_form import AnswerForm
from qacap.study.rating.assignment import RaterState, lease_item
from qacap.study.rating.steps import AnswerError, CheckStep, Finish, Step, Task, checked_text

MAX_RATER_ID_LENGTH = 200


class UnknownRaterError(QacapError):
    """Someone who has not consented, or who has been erased."""


class RaterSession:
    """One rater in one study. An action returns the next step, and only once it is on the disk."""

    def __init__(self, database: SqliteFile, study: Study, rater_id: str) -> None:
        if not 0 < len(rater_id.strip()) <= MAX_RATER_ID_LENGTH:
            raise AnswerError(f"A rater ID must have 1 to {MAX_RATER_ID_LENGTH} characters.")
        self._database = database
        self._study = study
        self._hash = study.rater_hash(rater_id)

    def join(self, group: Group) -> Step:
        """Record consent. A rater who has joined before keeps their group."""
        if not self._study.protocol.questions_for(group):
            needs = "sight" if group == "screen_reader" else "a screen-reader user"
            raise AnswerError(
                f"Sorry: every question in this study needs {needs}. Nothing was stored.", "group"
            )
        with self._database.writing() as db:
            db.execute(
                """insert into raters (study_id, hash, rater_group, consented_at)
                values (?, ?, ?, ?) on conflict do nothing""",
                [self._study.id, self._hash, group, timestamp()],
            )
            return self._advance(db)

    def resume(self) -> Step:
        with self._database.writing() as db:
            return self._advance(db)

    def revisit(self, number: int) -> Step:
        """An item that the rater has done, or failing that the place where they are."""
        with self._database.reading() as db:
            earlier = _earlier_task(db, self._seat(db), number)
        return earlier or self.resume()

    def task(self, token: str) -> Task:
        """One of the rater's items, without writing anything."""
        with self._database.reading() as db:
            return AnswerForm.open(db, self._seat(db), token).as_task()

    def answer(self, token: str, form: Mapping[str, str]) -> Step:
        with self._database.writing() as db:
            AnswerForm.open(db, self._seat(db), token).save(form)
            return self._advance(db)

    def skip(self, token: str, reason: str) -> Step:
        if not reason.strip():
            raise AnswerError("Please say why you are skipping this item.", "reason")
        with self._database.writing() as db:
            AnswerForm.open(db, self._seat(db), token).skip(checked_text(reason.strip(), "reason"))
            return self._advance(db)

    def answer_check(self, number: int, answer: str) -> Step:
        """The first answer stands. A wrong one flags the rater, who is not told."""
        checks = self._study.protocol.checks
        if not (1 <= number <= len(checks) and answer in checks[number - 1].options):
            raise AnswerError("Please choose an answer.", "answer")
        passed = answer == checks[number - 1].answer
        with self._database.writing() as db:
            db.execute(
                "insert into checks values (?, ?, ?, ?, ?) on conflict do nothing",
                [self._seat(db).rater, number, answer, passed, timestamp()],
            )
            return self._advance(db)

    def _seat(self, db: Database) -> RaterState:
        row = db.execute(
            """select id, rater_group,
                (select ifnull(max(number), 0) from assignments where rater_id = raters.id),
                finished_at is not null
            from raters where study_id = ? and hash = ?""",
            [self._study.id, self._hash],
        ).fetchone()
        if row is None:
            raise UnknownRaterError("You have not joined this study. Open its link again.")
        return RaterState(self._study, *row)

    def _advance(self, db: Database) -> Step:
        seat = self._seat(db)
        if check := _due_check(db, seat, at_end=False):
            return check
        if token := lease_item(db, seat):
            return AnswerForm.open(db, seat, token).as_task()
        if seat.done == 0:
            return Finish(0, None)
        if check := _due_check(db, seat, at_end=True):
            return check
        query = "update raters set finished_at = ? where id = ? and finished_at is null"
        db.execute(query, [timestamp(), seat.rater])
        return Finish(seat.done, self._study.settings.completion_code)


def assigned_picture(database: SqliteFile, token: str) -> bytes | None:
    with database.reading() as db:
        query = "select jpeg from assignments join pictures using (view_id) where token = ?"
        row = db.execute(query, [token]).fetchone()
    return None if row is None else bytes(row[0])


def erase_rater(database: SqliteFile, study_name: str, rater: str) -> int:
    """Erase a rater, given their ID or the hash that exports show. Return how many items they did.

    Their items go back to the other raters.
    """
    theirs = "study_id = :study and hash in (:hashed, :given)"
    with database.erasing() as db:
        study = find_study(db, study_name)
        keys = {"study": study.id, "hashed": study.rater_hash(rater), "given": rater.strip()}
        (done,) = db.execute(
            f"""select count(number) from assignments
            where rater_id in (select id from raters where {theirs})""",
            keys,
        ).fetchone()
        if not db.execute(f"delete from raters where {theirs}", keys).rowcount:
            raise UnknownRaterError(f"{study.name} has no rater with that ID. Nothing was erased.")
    return int(done)


def _earlier_task(db: Database, seat: RaterState, number: int) -> Task | None:
    if not 1 <= number <= seat.done:
        return None
    query = "select token from assignments where rater_id = ? and number = ?"
    (token,) = db.execute(query, [seat.rater, number]).fetchone()
    return AnswerForm.open(db, seat, token).as_task()


def _due_check(db: Database, seat: RaterState, at_end: bool) -> CheckStep | None:
    """A rater who runs out of items early still gets every check."""
    rows = db.execute("select number from checks where rater_id = ?", [seat.rater])
    answered = {number for (number,) in rows}
    for number, check in enumerate(seat.study.protocol.checks, 1):
        if number not in answered and (at_end or check.after <= seat.done):
            return CheckStep(number, check.text, check.options, seat.group)
    return None
