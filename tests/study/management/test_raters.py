import json
import random
from collections import Counter
from contextlib import suppress

import pytest

from qacap import QacapError
from qacap.study.exports.sources import study_export
from qacap.study.management.control import set_quota, set_state
from qacap.study.management.participation import list_progress
from qacap.study.management.roster import erase_rater, exclude_rater, include_rater
from qacap.study.protocol import GROUPS, read_protocol
from qacap.study.rating.session import ErasedRaterError, RaterSession
from qacap.study.rating.steps import CheckStep, Finish, Interruption, Task
from qacap.study.reporting.study_report import build_report
from qacap.study.snapshot import read_records
from tests.support.raters import TIE, first_choices, let_time_pass

CHECKED = read_protocol("pairwise")


def report(database):
    return build_report(read_records(database, "s"))


def test_a_rater_who_fails_a_check_fills_no_quota(database, make_study, rate_all):
    study = make_study(3, protocol=CHECKED, raters_per_item=1)
    assert rate_all(study, "careless", failed_checks=1)[-1].done == 3
    assert report(database).participation["sighted"].items_at_quota == 0
    assert [rate_all(study, rater)[-1].done for rater in ("ann", "bob")] == [3, 0]
    assert report(database).participation["sighted"].items_at_quota == 3


def test_excluding_keeps_the_answers_frees_the_items_and_can_be_undone(
    database, make_study, rate_all, run
):
    study = make_study(2, raters_per_item=1)
    rate_all(study, "ann", lambda _: TIE)
    run("exclude", "--rater", "ann", "--reason", "Test run")
    assert rate_all(study, "bob")[-1].done == 2
    without = report(database)
    assert without.questions[0].groups["sighted"].everyone.systems["x"].value == 1
    assert "exclude 2 judgements by 1 rater (excluded by the researcher)" in without.methods
    assert "no: excluded by the researcher (Test run)" in run("raters")
    run("include", "--rater", study.rater_hash("ann"))
    assert report(database).questions[0].groups["sighted"].everyone.systems["x"].value == 0.75
    assert "no rater with that ID" in run("exclude", "--rater", "nobody", status=1)


def test_a_rater_excluded_in_mid_task_is_told_and_carries_on_if_included(database, make_study):
    ann = RaterSession(database, make_study(3, completion_code="C1"), "ann")
    task = ann.join("sighted")
    exclude_rater(database, "s", "ann")
    assert ann.answer(task.token, TIE) == Finish(1, "C1", cause="excluded")
    include_rater(database, "s", "ann")
    assert ann.carry_on().number == 2


def test_a_rater_who_leaves_gives_back_every_item(database, make_study, rate_all):
    study = make_study(3, raters_per_item=1)
    ann = RaterSession(database, study, "ann")
    ann.answer(ann.join("sighted").token, TIE)
    assert ann.leave() == ann.resume() == Interruption("left")
    assert rate_all(study, "bob")[-1].done == 3
    assert report(database).judgements == 3
    ann.rejoin()
    assert report(database).judgements == 4


def test_the_operator_cannot_undo_a_withdrawal(database, make_study, run):
    ann = RaterSession(database, make_study(3), "ann")
    ann.answer(ann.join("sighted").token, TIE)
    ann.leave()
    assert "Only they can undo that" in run("include", "--rater", "ann", status=1)
    assert "withdrew, so is left out already" in run("exclude", "--rater", "ann")
    assert study_export(database, "s", with_excluded=True).rows == []


def test_an_excluded_rater_who_returns_the_submission_leaves_the_export(
    database, make_study, rate_all, run, tmp_path
):
    rate_all(make_study(2), "ann", from_prolific=True)
    run("exclude", "--rater", "ann")
    assert len(study_export(database, "s", with_excluded=True).rows) == 2
    (tmp_path / "export.csv").write_text("Participant id,Status\nann,RETURNED\n")
    run("prolific", "--submissions", tmp_path / "export.csv")
    assert study_export(database, "s", with_excluded=True).rows == []


@pytest.mark.parametrize(("code", "left_for_bob"), [("C1", 3), (None, 2)])
def test_only_a_paid_rater_who_falls_silent_loses_their_place(
    database, make_study, rate_all, code, left_for_bob
):
    study = make_study(3, raters_per_item=1, completion_code=code)
    ann = RaterSession(database, study, "ann")
    ann.answer(ann.join("sighted").token, TIE)
    let_time_pass(database)
    assert report(database).judgements == 3 - left_for_bob
    assert rate_all(study, "bob")[-1].done == left_for_bob
    assert ann.resume() == Finish(1, code)
    assert report(database).judgements == 1 + left_for_bob


def test_an_erased_id_cannot_join_again(database, make_study, rate_all):
    study = make_study(1)
    rate_all(study, "5f3a9", from_prolific=True)
    erase_rater(database, "s", study.rater_hash("5f3a9"))
    with pytest.raises(ErasedRaterError):
        RaterSession(database, study, "5F3A9").join("sighted")
    assert read_records(database, "s").raters == []


def test_the_list_gives_progress_checks_and_agreement(database, make_study, rate_all, run):
    study = make_study(2, protocol=CHECKED)
    rate_all(study, "ann")
    rate_all(study, "bob")
    rate_all(study, "cy", lambda _: TIE, failed_checks=1)
    RaterSession(database, study, "di").join("screen_reader")
    ed = RaterSession(database, study, "ed")
    ed.skip(ed.join("sighted").token, "No")
    listed = json.loads(run("raters", "--json"))
    fields = ("status", "answered", "skipped", "checks_failed", "agreement", "comparisons")
    assert [tuple(each[name] for name in fields) for each in listed] == [
        ("finished", 2, 0, 0, 0.5, 4),
        ("finished", 2, 0, 0, 0.5, 4),
        ("finished", 2, 0, 1, 0, 4),
        ("only_consented", 0, 0, 0, None, 0),
        ("only_skipped", 0, 1, 0, None, 0),
    ]
    assert listed[0]["minutes"] >= 0
    (progress,) = list_progress(database)
    assert progress.groups["sighted"] == report(database).participation["sighted"]
    assert (progress.groups["screen_reader"].raters, progress.only_consented) == (0, 1)


def test_whatever_happens_the_pool_counts_just_what_the_report_does(database, make_study):
    study = make_study(6, protocol=CHECKED, raters_per_item=2, completion_code="C1")
    draw = random.Random(0)

    def work(session):
        step = session.join(draw.choice(GROUPS))
        if isinstance(step, Task):
            session.answer(step.token, first_choices(step))
        elif isinstance(step, CheckStep):
            session.answer_check(step.number, draw.choice(step.options[1:3]))

    for _ in range(250):
        name = draw.choice("abcdefghijkl")
        session = RaterSession(database, study, name)
        rare = [
            (session.leave,),
            (session.rejoin,),
            (session.change_group, draw.choice(GROUPS)),
            (exclude_rater, database, "s", name),
            (include_rater, database, "s", name),
            (let_time_pass, database),
            (set_state, database, "s", draw.choice(["open"] * 3 + ["paused", "closed"])),
        ]
        action, *arguments = draw.choice(rare) if draw.random() < 0.3 else (work, session)
        with suppress(QacapError):
            action(*arguments)
    set_state(database, "s", "open")
    let_time_pass(database)
    set_state(database, "s", "closed")
    records = read_records(database, "s")
    used = Counter((each.item.id, each.group) for each in records.ratings if not each.rater.flagged)
    with database.reading() as db:
        rows = db.execute("select item_id, rater_group, taken from coverage where taken != 0")
        assert {(item, group): taken for item, group, taken in rows} == used
    assert used
    assert records.omitted_ratings


def test_a_rater_is_found_by_id_and_the_list_shows_prolific_ids(make_study, rate_all, run):
    study = make_study(1)
    rate_all(study, "Ann")
    rate_all(study, "5f3a9", from_prolific=True)
    assert f"{study.rater_hash('5f3a9')}  5f3a9" in run("raters")
    (found,) = json.loads(run("raters", "--rater", "ann", "--json"))
    assert found["rater"] == study.rater_hash("ann")


def test_the_view_of_answers_holds_those_that_the_report_uses(database, make_study, rate_all):
    study = make_study(2, raters_per_item=9)
    for rater in ("ann", "excluded"):
        rate_all(study, rater)
    exclude_rater(database, "s", "excluded")
    silent, changer = (RaterSession(database, study, name) for name in ("silent", "changer"))
    silent.answer(silent.join("sighted", from_prolific=True).token, TIE)
    changer.answer(changer.join("sighted").token, TIE)
    changer.change_group("screen_reader")
    let_time_pass(database)
    with database.reading() as db:
        assert db.view("study_answers").count == report(database).judgements == 2
        reasons = Counter(row["exclusion"] for row in db.view("all_study_answers").rows)
    assert reasons == {None: 2, "operator": 2, "idle": 1, "changed_group": 1}


@pytest.mark.parametrize("conditions", [("none",), ("none", "dark")])
def test_the_count_never_climbs_and_the_last_item_is_known(
    database, make_study, rate_all, conditions
):
    study = make_study(6, conditions=conditions, raters_per_item=3)
    for rater in range(3 * len(conditions) - 2):
        rate_all(study, f"earlier {rater}")
    with database.writing() as db:  # as if these were the only photos that need raters
        db.execute("update coverage set taken = iif(item_id <= 4, 0, 3)")
    tasks = rate_all(study, "ann")[:-1]
    counts = [task.most for task in tasks]
    assert counts == sorted(counts, reverse=True)
    assert [task.most == task.number for task in tasks] == [False] * (len(tasks) - 1) + [True]


def test_a_finished_rater_who_gets_more_work_is_unfinished_until_it_is_done(
    database, make_study, rate_all, run
):
    study = make_study(4, raters_per_item=1)
    bob = RaterSession(database, study, "bob")
    bob.answer(bob.join("sighted").token, TIE)
    rate_all(study, "ann")
    set_quota(database, "s", 2)
    assert RaterSession(database, study, "ann").resume().number == 3
    assert json.loads(run("raters", "--json"))[1]["status"] == "unfinished"
    rate_all(study, "ann")
    assert json.loads(run("raters", "--json"))[1]["status"] == "finished"
