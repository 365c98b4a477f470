import sqlite3
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

from qacap import QacapError
from qacap.database import sqlite_file
from qacap.database.sqlite_file import UnavailableDatabaseError
from qacap.study.management.roster import erase_rater
from qacap.study.protocol import Protocol, read_protocol, shipped_protocols
from qacap.study.rating.fields import AnswerError
from qacap.study.rating.session import RaterSession, UnknownRaterError
from qacap.study.rating.steps import Finish, Task, TooLateError
from qacap.study.snapshot import read_records
from tests.support.raters import TIE, first_choices, let_time_pass, prefer_x
from tests.support.simulated_study import fill


def test_raters_at_once_fill_each_quota_exactly_and_see_a_photo_under_one_noise(
    database, make_study, rate_all
):
    study = make_study(3, "xyz", ("none", "dark"), raters_per_item=2)
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda rater: rate_all(study, str(rater)), range(12)))
    records = read_records(database, "s")
    raters, conditions = defaultdict(set), defaultdict(set)
    for rating in records.ratings:
        raters[rating.item.id].add(rating.rater.id)
        conditions[rating.rater.id, rating.item.view.photo.id].add(rating.item.view.condition)
    assert len(records.ratings) == 2 * len(records.items) == 36
    assert {len(each) for each in raters.values()} == {2}
    assert {len(each) for each in conditions.values()} == {1}


def test_the_least_covered_item_goes_first(database, make_study, rate_all):
    study = make_study(6, items_per_rater=2)
    for rater in "abc":
        assert rate_all(study, rater)[-1].done == 2
    assert len({rating.item.id for rating in read_records(database, "s").ratings}) == 6


def test_sides_are_balanced_and_a_preference_follows_the_system(database, make_study, rate_all):
    study = make_study(8, raters_per_item=3)
    x_first = Counter()
    for rater in "abc":
        for task in rate_all(study, rater)[:-1]:
            x_first[min(task.captions)] += task.captions[0].startswith("X")
    assert sorted(x_first.values()) == [1] * 4 + [2] * 4
    ratings = read_records(database, "s").ratings
    assert {(each.item.a.system, each.answers[0].value) for each in ratings} == {("x", "a")}
    assert sum(each.swapped for each in ratings) == 12


def test_identical_captions_tie_unasked(database, make_study, rate_all):
    texts = {"x": "a dog .", "y": "A Dog"}
    study = make_study(3, text=lambda system, photo, **_: system if photo else texts[system])
    assert [step.most for step in rate_all(study, "ann")[:-1]] == [2, 2]
    (tie,) = read_records(database, "s").automatic_ties
    assert (tie.a.text, tie.b.text, tie.a.shown) == ("a dog .", "A Dog", "A dog.")


def test_a_question_about_each_of_a_pair_follows_its_caption(database, make_study, rate_all):
    questions = [read_protocol(name).questions[0] for name in ("pairwise", "harm")]
    protocol = Protocol(**dict(read_protocol("pairwise")) | {"questions": questions})
    study = make_study(3, protocol=protocol, text=lambda system, photo, **_: system * photo or "x")

    def x_harms(task):
        harms = [str(int(caption.startswith("X"))) for caption in task.captions]
        return TIE | {f"q.harm.{side}": harm for side, harm in zip("AB", harms, strict=False)}

    rate_all(study, "ann", x_harms)
    answers = Counter(
        (answer.caption and answer.caption.system, answer.value)
        for rating in read_records(database, "s").ratings
        for answer in rating.answers
    )
    # The identical pair was shown as one caption, whose answer counts for both systems.
    assert answers == {(None, "tie"): 2, ("x", 1): 3, ("y", 0): 2, ("y", 1): 1}


def test_a_lease_holds_an_item_until_it_lapses_and_a_late_answer_is_kept(database, make_study):
    study = make_study(1, raters_per_item=1, completion_code="C1")
    ann, bob = (RaterSession(database, study, name) for name in ("ann", "bob"))
    held = ann.join("sighted")
    assert bob.join("sighted") == Finish(0, None)
    let_time_pass(database)
    assert ann.resume() == held
    let_time_pass(database)
    assert sorted(bob.resume().captions) == sorted(held.captions)
    assert ann.resume() == Finish(0, None)
    assert ann.answer(held.token, TIE) == Finish(1, "C1")
    assert len(read_records(database, "s").ratings) == 1


@pytest.mark.parametrize(("code", "then"), [(None, Task), ("C1", Finish)])
def test_a_rater_who_comes_back_gets_freed_items_unless_they_have_a_code(
    database, make_study, rate_all, code, then
):
    study = make_study(2, raters_per_item=1, completion_code=code)
    RaterSession(database, study, "ann").join("sighted")
    assert rate_all(study, "bob")[-1] == Finish(1, code)
    let_time_pass(database)
    assert isinstance(RaterSession(database, study, "bob").resume(), then)


def test_a_repeat_stores_one_answer_and_a_change_replaces_it(database, make_study):
    session = RaterSession(database, make_study(), "ann")
    first = session.join("sighted")
    with ThreadPoolExecutor(4) as pool:
        second, *rest = pool.map(lambda _: session.answer(first.token, TIE), range(4))
    assert rest == [second] * 3
    assert session.revisit(1).answers == TIE
    assert session.answer(first.token, prefer_x(first)) == second
    assert session.revisit(1).answers == prefer_x(first)
    (rating,) = read_records(database, "s").ratings
    assert (rating.changes, [answer.value for answer in rating.answers]) == (1, ["a"])


def test_a_skip_needs_a_reason_and_frees_the_item_for_others(database, make_study):
    study = make_study(1, raters_per_item=1)
    ann = RaterSession(database, study, "ann")
    task = ann.join("sighted")
    with pytest.raises(AnswerError, match="why"):
        ann.skip(task.token, " ")
    assert ann.skip(task.token, "Too dark") == Finish(1, None, skipped=1)
    assert isinstance(RaterSession(database, study, "bob").join("sighted"), Task)
    records = read_records(database, "s")
    assert ([skip.reason for skip in records.skips], records.ratings) == (["Too dark"], [])


def test_a_wrong_or_borrowed_answer_stores_nothing(database, make_study):
    study = make_study()
    ann, bob = (RaterSession(database, study, name) for name in ("ann", "bob"))
    token = ann.join("sighted").token
    with pytest.raises(UnknownRaterError):
        bob.answer(token, TIE)
    bob.join("sighted")
    for session, form in ((bob, TIE), (ann, {}), (ann, {"q.preference": "x"})):
        with pytest.raises(AnswerError):
            session.answer(token, form)
    assert read_records(database, "s").ratings == []


@pytest.mark.parametrize("name", shipped_protocols())
def test_each_protocol_is_rated_and_a_failed_check_only_flags(database, make_study, rate_all, name):
    study = make_study(1, protocol=read_protocol(name))
    steps = rate_all(study, "ann", first_choices, failed_checks=1)
    tasks = [step for step in steps if isinstance(step, Task)]
    records = read_records(database, "s")
    (rater,) = records.raters
    assert (rater.checks_passed, rater.checks_failed, rater.flagged) == (1, 1, True)
    assert [len(each.answers) for each in records.ratings] == [len(each.fields) for each in tasks]
    assert RaterSession(database, study, "ann").task(tasks[0].token).answers == first_choices(
        tasks[0]
    )


def test_screen_reader_users_have_their_own_questions_and_quota(database, make_study, rate_all):
    study = make_study(1, raters_per_item=1)
    sighted, _ = rate_all(study, "ann")
    listening, _ = rate_all(study, "bob", group="screen_reader")
    assert (sighted.shows_photo, listening.shows_photo) == (True, False)
    assert [
        (rating.rater.group, rating.answers[0].question)
        for rating in read_records(database, "s").ratings
    ] == [("sighted", "preference"), ("screen_reader", "usefulness")]


def test_a_study_that_needs_sight_says_so_and_stores_nothing(database, make_study):
    study = make_study(protocol=read_protocol("correction"))
    with pytest.raises(AnswerError, match="needs sight"):
        RaterSession(database, study, "bob").join("screen_reader")
    assert read_records(database, "s").raters == []


def test_an_erased_rater_leaves_the_file_and_frees_their_items(database, make_study, rate_all):
    study = make_study(1, protocol=read_protocol("harm"), raters_per_item=2)
    for rater in ("ann-5f3a", "bob-77c1"):
        rate_all(study, rater, lambda _, by=rater: {"q.harm.A": "1", "q.why": f"Says {by[:3]}"})
    with sqlite3.connect(database.path) as open_elsewhere:
        open_elsewhere.execute("select * from study_answers").fetchall()
        assert erase_rater(database, "s", "ann-5f3a") == 2
        content = b"".join(file.read_bytes() for file in database.path.parent.glob("study.db*"))
    assert b"Says bob" in content
    for trace in ("Says ann", study.rater_hash("ann-5f3a"), "bob-77c1"):
        assert trace.encode() not in content
    assert rate_all(study, "cat", first_choices)[-1].done == 2
    assert erase_rater(database, "s", study.rater_hash("bob-77c1")) == 2
    with pytest.raises(QacapError, match="no rater"):
        erase_rater(database, "s", "ann-5f3a")


def test_a_full_disk_is_named_and_keeps_the_earlier_answer(database, make_study, monkeypatch):
    session = RaterSession(database, make_study(protocol=read_protocol("correction")), "ann")
    token, field = session.join("sighted").token, "q.corrected_caption.A"
    session.answer(token, {field: "007"})
    monkeypatch.setattr(sqlite_file, "_WRITER_PRAGMAS", "pragma max_page_count = 1")
    with pytest.raises(UnavailableDatabaseError, match="disk is full"):
        session.answer(token, {field: "\N{CAMERA}" * 5000})
    assert session.revisit(1).answers == {field: "007"}


def test_assignment_does_no_more_work_in_a_fuller_study(database, make_study, monkeypatch):
    study, steps = make_study(200, raters_per_item=100, items_per_rater=5), Counter()
    connect = sqlite3.connect

    def count_steps(rater):
        def counting(*arguments, **options):
            connection = connect(*arguments, **options)
            connection.set_progress_handler(lambda: steps.update([rater]), 10)
            return connection

        session = RaterSession(database, study, rater)
        task = session.join("sighted")
        with monkeypatch.context() as patch:
            patch.setattr(sqlite3, "connect", counting)
            session.answer(task.token, TIE)

    count_steps("first")
    fill(database, study, 2000)
    count_steps("last")
    assert 0 < steps["last"] < 1.3 * steps["first"]


def test_a_changed_answer_leads_to_the_next_item_and_not_to_the_newest(database, make_study):
    session = RaterSession(database, make_study(5), "ann")
    first = step = session.join("sighted")
    for _ in range(3):
        step = session.answer(step.token, TIE)
    assert (step.number, session.answer(first.token, prefer_x(first)).number) == (4, 2)
    assert session.skip(first.token, "Unsure").number == 2


def test_finishing_makes_answers_final_but_a_retry_still_succeeds(database, make_study, rate_all):
    study = make_study(2)
    *_, last, end = rate_all(study, "ann")
    session = RaterSession(database, study, "ann")
    assert session.answer(last.token, prefer_x(last)) == session.revisit(1) == end
    for change in (
        lambda: session.answer(last.token, TIE),
        lambda: session.skip(last.token, "No"),
        lambda: session.change_group("screen_reader"),
        session.leave,
    ):
        with pytest.raises(TooLateError):
            change()
    assert {each.answers[0].value for each in read_records(database, "s").ratings} == {"a"}


def test_skipping_everything_earns_no_code_until_something_is_answered(database, make_study):
    session = RaterSession(database, make_study(2, completion_code="C1"), "ann")
    step = first = session.join("sighted")
    while isinstance(step, Task):
        step = session.skip(step.token, "No photo")
    assert (step.answered, step.completion_code) == (0, None)
    session.answer(first.token, TIE)
    assert session.resume() == Finish(2, "C1", skipped=1)


def test_one_id_in_two_spellings_is_one_rater(database, make_study):
    study = make_study()
    first = RaterSession(database, study, "José").join("sighted")
    assert RaterSession(database, study, " JOSE\u0301").resume() == first


def test_answers_given_in_the_wrong_group_are_kept_and_count_only_after_changing_back(
    database, make_study
):
    session = RaterSession(database, make_study(3), "ann")
    task = session.join("screen_reader")
    session.answer(task.token, prefer_x(task))
    task = session.change_group("sighted")
    assert (task.shows_photo, task.fields[0].name) == (True, "q.preference")
    session.answer(task.token, TIE)
    for group, question in [("sighted", "preference"), ("screen_reader", "usefulness")]:
        session.change_group(group)
        records = read_records(database, "s")
        assert [each.answers[0].question for each in records.ratings] == [question]
        assert len(records.omitted_ratings) == 1


def test_several_ticks_need_an_answer_and_cannot_be_both_some_and_none(database, make_study):
    study = make_study(1, "x", protocol=read_protocol("failures"))
    session = RaterSession(database, study, "ann")
    task = session.join("sighted")
    form = {"q.outcome.A": "wrong", "q.wrong_words.A.3": "on", "q.wrong_words.A.1": "on"}
    for boxes, cause in [
        ((), "or tick"),
        (("nonesuch",), "or tick"),
        (("none", "vague"), "untick"),
    ]:
        with pytest.raises(AnswerError, match=cause):
            session.answer(task.token, form | {f"q.failures.A.{box}": "on" for box in boxes})
    session.answer(task.token, form | {"q.failures.A.vague": "on", "q.failures.A.invented": "on"})
    (rating,) = read_records(database, "s").ratings
    stored = {answer.question: answer.value for answer in rating.answers}
    assert stored == {"outcome": "wrong", "failures": "invented vague", "wrong_words": "1 3"}
