"""Deciding what a rater sees next: a check, an item, an interruption or the end."""

from sqlite_utils import Database

from qacap.database.sqlite_file import timestamp
from qacap.study.rating.answer_form import AnswerForm
from qacap.study.rating.assignment import RaterState, lease_item
from qacap.study.rating.standing import end_of_hold, release_idle_places, set_exclusion
from qacap.study.rating.steps import CheckStep, Finish, Interruption, Step


def next_step(db: Database, rater: RaterState) -> Step:
    state = rater.study.state
    if rater.exclusion == "idle" and state != "closed":
        set_exclusion(db, rater.id, None)
        rater = RaterState.read(db, rater.study, rater.id)
    if rater.exclusion not in (None, "idle", "operator"):
        return Interruption(rater.exclusion)
    if rater.exclusion or state == "closed" or (state == "paused" and rater.finished):
        return finish(db, rater, early=True)
    # Someone who has earned their completion code must find it again, not more work.
    if rater.is_paid and rater.finished and not rater.stopped_early:
        return finish(db, rater, early=False)
    if rater.is_paid and not rater.finished:
        query = "update raters set held_until = ? where id = ?"
        db.execute(query, [end_of_hold(rater.study), rater.id])
    if state == "paused":
        return Interruption("paused", rater.done - _skipped(db, rater))
    return _next_work(db, rater) or finish(db, rater, early=False)


def finish(db: Database, rater: RaterState, early: bool) -> Finish:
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
