import pytest

from qacap.study.creation.example import find_study_or_example
from qacap.study.rating.session import RaterSession, UnknownRaterError
from qacap.study.rating.steps import Finish, Interruption, Task, TooLateError
from qacap.study.reporting.study_report import build_report
from qacap.study.snapshot import read_records
from tests.support.raters import TIE, let_time_pass, prefer_x


def test_a_pause_keeps_the_answer_on_screen_and_the_raters_place(database, make_study, run):
    study = make_study(3, completion_code="C1")
    ann = RaterSession(database, study, "ann")
    task = ann.join("sighted")
    assert "is paused" in run("pause")
    assert "already paused" in run("pause")
    assert ann.answer(task.token, TIE) == Interruption("paused", answered=1)
    with pytest.raises(UnknownRaterError, match="paused"):
        RaterSession(database, study, "bob").join("sighted")
    let_time_pass(database)
    run("reopen")
    records = read_records(database, "s")
    assert (len(records.raters), len(records.ratings)) == (1, 1)
    assert ann.resume().number == 2


def test_a_paid_rater_can_finish_during_a_pause_and_only_then(database, make_study, run):
    ann = RaterSession(database, make_study(3, completion_code="C1"), "ann")
    ann.answer(ann.join("sighted").token, TIE)
    assert isinstance(ann.finish_early(), Task)
    run("pause")
    assert ann.finish_early() == ann.resume() == Finish(1, "C1", cause="paused")
    run("reopen")
    assert ann.resume() == ann.resume() == Finish(1, "C1", can_carry_on=True)
    assert ann.carry_on().number == 2
    let_time_pass(database)
    assert len(read_records(database, "s").ratings) == 1


def test_closing_takes_the_answer_on_screen_and_then_nothing_changes(database, make_study, run):
    study = make_study(3, completion_code="C1")
    ann, bob = (RaterSession(database, study, name) for name in ("ann", "bob"))
    first = bob.join("sighted")
    stale = bob.answer(first.token, TIE)
    task = ann.join("sighted")
    run("close")
    assert ann.answer(task.token, TIE) == Finish(1, "C1", cause="closed")
    let_time_pass(database)
    for late in (first, stale):
        with pytest.raises(TooLateError, match="has closed"):
            bob.answer(late.token, prefer_x(late))
    assert bob.resume() == Finish(1, "C1", cause="closed")
    with pytest.raises(UnknownRaterError, match="closed"):
        RaterSession(database, study, "cy").join("sighted")
    assert [each.answers[0].value for each in read_records(database, "s").ratings] == ["tie"] * 2
    run("reopen")
    task = ann.carry_on()
    assert (task.number, task.can_go_back) == (2, False)


def test_a_higher_quota_lets_more_raters_in_and_the_methods_say_so(
    database, make_study, rate_all, run
):
    study = make_study(2, raters_per_item=1)
    assert [rate_all(study, rater)[-1].done for rater in ("ann", "bob")] == [2, 0]
    assert "Give --raters-per-item" in run("extend", status=2)
    run("extend", "--raters-per-item", 2)
    assert rate_all(study, "bob")[-1].done == 2
    report = build_report(read_records(database, "s"))
    assert report.participation["sighted"].items_at_quota == 2
    assert "we changed the quota from 1 to 2 raters." in report.methods


def test_a_code_can_be_added_corrected_and_removed(database, make_study, rate_all, run):
    study = make_study(1, no_consent_code="NOPE")
    assert rate_all(study, "ann")[-1].completion_code is None
    for code in ("TYPO", "C1"):
        assert "no consent: NOPE" in run("codes", "--completion-code", code)
    assert RaterSession(database, study, "ann").resume().completion_code == "C1"
    assert "must differ" in run("codes", "--completion-code", "NOPE", status=2)
    assert (
        run("codes", "--no-consent-code", "") == "Completion code: C1. Code for no consent: none.\n"
    )


def test_deleting_a_study_leaves_nothing_of_it_and_all_of_another(
    database, make_study, rate_all, run
):
    def counts():
        with database.reading() as db:
            return {table.name: (table.count, len(table.indexes)) for table in db.tables}

    rate_all(find_study_or_example(database, "example"), "ann")
    before, study = counts(), make_study(2)
    for rater in ("ann", "bob"):
        rate_all(study, rater)
    run("erase", "--rater", "bob")
    run("close")
    assert "has 2 judgements. Add --force" in run("delete", status=1)
    run("delete", "--force")
    assert counts() == before
    make_study(1)
    assert "0 judgements" in run("delete")
