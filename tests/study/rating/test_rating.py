import sqlite3
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

from qacap import QacapError
from qacap.database import sqlite_file
from qacap.database.sqlite_file import UnavailableDatabaseError
from qacap.study.protocol import Protocol, read_protocol, shipped_protocols
from qacap.study.rating.session import RaterSession, UnknownRaterError, erase_rater
from qacap.study.rating.steps import AnswerError, CheckStep, Finish, Task
from qacap.study.snapshot import read_records
from tests.support.simulated_study import fill

TIE = {"q.preference": "tie"}


def prefer_x(task):
    return {task.prompts[0].name: "a" if task.captions[0].startswith("X") else "b"}


def first_choices(task):
    return {prompt.name: next(iter(prompt.choices), "007") for prompt in task.prompts}


@pytest.fixture
def rate_all(database):
    def rate(study, rater, answers=prefer_x, group="sighted"):
        sitting = RaterSession(database, study, rater)
        steps = [sitting.join(group)]
        while not isinstance(step := steps[-1], Finish):
            if isinstance(step, CheckStep):
                steps.append(sitting.answer_check(step.number, step.options[2]))
            else:
                steps.append(sitting.answer(step.token, answers(step)))
        return steps

    return rate


def let_leases_lapse(database):
    with database.writing() as db:
        db.execute("update assignments set leased_at = '2000-01-01' where state = 'leased'")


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
    let_leases_lapse(database)
    assert ann.resume() == held
    let_leases_lapse(database)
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
    let_leases_lapse(database)
    assert isinstance(RaterSession(database, study, "bob").resume(), then)


def test_a_repeat_stores_one_answer_and_a_change_replaces_it(database, make_study):
    sitting = RaterSession(database, make_study(), "ann")
    first = sitting.join("sighted")
    with ThreadPoolExecutor(4) as pool:
        second, *rest = pool.map(lambda _: sitting.answer(first.token, TIE), range(4))
    assert rest == [second] * 3
    assert sitting.revisit(1).answers == TIE
    assert sitting.answer(first.token, prefer_x(first)) == second
    assert sitting.revisit(1).answers == prefer_x(first)
    (rating,) = read_records(database, "s").ratings
    assert (rating.changes, [answer.value for answer in rating.answers]) == (1, ["a"])


def test_a_skip_needs_a_reason_and_frees_the_item_for_others(database, make_study):
    study = make_study(1, raters_per_item=1)
    ann = RaterSession(database, study, "ann")
    task = ann.join("sighted")
    with pytest.raises(AnswerError, match="why"):
        ann.skip(task.token, " ")
    assert isinstance(ann.skip(task.token, "Too dark"), Finish)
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
    for sitting, form in ((bob, TIE), (ann, {}), (ann, {"q.preference": "x"})):
        with pytest.raises(AnswerError):
            sitting.answer(token, form)
    assert read_records(database, "s").ratings == []


@pytest.mark.parametrize("name", shipped_protocols())
def test_each_protocol_is_rated_and_a_failed_check_only_flags(database, make_study, rate_all, name):
    study = make_study(1, protocol=read_protocol(name))
    steps = rate_all(study, "ann", first_choices)
    tasks = [step for step in steps if isinstance(step, Task)]
    records = read_records(database, "s")
    (rater,) = records.raters
    assert (rater.checks_passed, rater.checks_failed, rater.flagged) == (1, 1, True)
    assert [len(each.answers) for each in records.ratings] == [len(each.prompts) for each in tasks]
    assert RaterSession(database, study, "ann").revisit(1).answers == first_choices(tasks[0])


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
    sitting = RaterSession(database, make_study(protocol=read_protocol("correction")), "ann")
    token, field = sitting.join("sighted").token, "q.corrected_caption.A"
    sitting.answer(token, {field: "007"})
    monkeypatch.setattr(sqlite_file, "_WRITER_PRAGMAS", "pragma max_page_count = 1")
    with pytest.raises(UnavailableDatabaseError, match="disk is full"):
        sitting.answer(token, {field: "\N{CAMERA}" * 5000})
    assert sitting.revisit(1).answers == {field: "007"}


def test_assignment_does_no_more_work_in_a_fuller_study(database, make_study, monkeypatch):
    study, steps = make_study(200, raters_per_item=100, items_per_rater=5), Counter()
    connect = sqlite3.connect

    def count_steps(rater):
        def counting(*arguments, **options):
            connection = connect(*arguments, **options)
            connection.set_progress_handler(lambda: steps.update([rater]), 10)
            return connection

        sitting = RaterSession(database, study, rater)
        task = sitting.join("sighted")
        with monkeypatch.context() as patch:
            patch.setattr(sqlite3, "connect", counting)
            sitting.answer(task.token, TIE)

    count_steps("first")
    fill(database, study, 2000)
    count_steps("last")
    assert 0 < steps["last"] < 1.3 * steps["first"]
