"""The judge here is a stand-in endpoint, and the raters are scripts."""

import json
import re

import pytest

from qacap import QacapError, study
from qacap.study.exports.checking import reproduce_study
from qacap.study.protocol import read_protocol
from scripts.measure.study_power import corrected_coverage
from tests.support.chat_server import completion, serve_chat
from tests.support.raters import first_choices


@pytest.fixture
def chat():
    with serve_chat() as server:
        yield server


@pytest.fixture
def judge(database, chat):
    def _judge(reply, **options):
        chat.answer = lambda request: completion(
            reply(request["messages"][0]["content"][-1]["text"])
        )
        return study.judge("s", f"api:critic@{chat.url}", db=database.path, **options)

    return _judge


def x_on_even_photos(text):
    """Which of two captions to prefer, given the first one."""
    system, photo = re.search(r"([XY]) on (\d+)", text).groups()
    return "a" if (system == "X") == (int(photo) % 2 == 0) else "b"


def test_a_model_that_always_takes_the_first_side_is_found_out_and_kept_apart(
    database, make_study, rate_all, judge, chat
):
    frozen = make_study(12, raters_per_item=1)
    assert "answered 5 more" in judge(lambda _: '{"preference": "A"}', limit=5)
    assert "answered 7 more" in judge(lambda _: 'Sure!\n```json\n{"Preference": "a"}\n```')
    assert len(chat.requests) == 24
    assert rate_all(frozen, "ann")[-1].done == 12
    report = study.report("s", db=database.path)
    (found,) = report.judges[0].questions
    assert (found.first_shown_wins.figure.value, found.same_when_swapped.figure.value) == (1, 0)
    assert found.systems["x"].value == 0.5
    assert report.questions[0].groups["sighted"].everyone.systems["x"].value == 1
    assert (report.judgements, len(study.export("s", db=database.path))) == (12, 12)
    assert "## Model-labelled: critic" in report.as_text()


def test_a_model_that_agrees_with_people_narrows_their_interval(
    database, make_study, rate_all, judge, tmp_path
):
    frozen = make_study(60, items_per_rater=5)
    for rater in "abcd":
        rate_all(frozen, rater, lambda task: {"q.preference": x_on_even_photos(task.captions[0])})
    judge(lambda prompt: json.dumps({"preference": x_on_even_photos(prompt)}))
    (found,) = study.report("s", db=database.path).judges[0].questions
    (estimate,) = found.estimates
    assert found.with_people.pearson.value == pytest.approx(1)
    assert estimate.corrected.value == pytest.approx(0.5)
    assert estimate.people.low < estimate.corrected.low < 0.5
    assert estimate.judgements_saved > 20
    study.export("s", folder := tmp_path / "all", db=database.path)
    assert (folder / "model-labelled-1.jsonl").read_text().count('"model-labelled"') == 120
    assert "critic" not in (folder / "judgements.jsonl").read_text()
    assert reproduce_study(folder).differences == []


@pytest.mark.parametrize(
    ("protocol", "reply", "measure", "value"),
    [
        ("harm", {"harm": True}, "harm", 1),
        ("harm", {"harm": "No"}, "harm", 0),
        ("correction", {"corrected_caption": "A cat."}, "corrected_caption", 1),
        (
            "failures",
            {"outcome": "wrong", "failures": [], "wrong_words": [1, "2"]},
            "wrong_words",
            0.4,
        ),
        (
            "no-sight",
            dict.fromkeys(("imaginability", "relevance", "irrelevance", "fit", "overall"), 4.0),
            "fit",
            4,
        ),
    ],
)
def test_every_kind_of_question_is_asked_and_read(
    database, make_study, rate_all, judge, chat, protocol, reply, measure, value
):
    frozen = make_study(2, protocol=read_protocol(protocol))
    rate_all(frozen, "ann", first_choices)
    judge(lambda _: json.dumps(reply))
    report = study.report("s", db=database.path)
    (found,) = (each for each in report.judges[0].questions if each.measure.id == measure)
    assert found.systems["x"].value == value
    assert ("image_url" in json.dumps(chat.requests)) == (protocol != "no-sight")
    assert "Corrected by people" in report.as_text()


@pytest.mark.parametrize(
    "reply", ["The first one.", '{"preference": "c"}', "{}", '{"preference": []}']
)
def test_a_model_that_cannot_answer_is_soon_stopped(database, make_study, judge, chat, reply):
    make_study(30)
    with pytest.raises(QacapError, match="no answer that could be read"):
        judge(lambda _: reply)
    assert len(chat.requests) == 8
    assert study.report("s", db=database.path).judges == []


def test_corrected_intervals_hold_the_truth_where_the_models_own_do_not():
    """A short run of the script, which is only precise enough to catch a broken method."""
    found = corrected_coverage("vote", photos=300, rated=60, judge_noise=0.5, studies=100)
    assert found["model alone"] < 0.6 < 0.91 < found["corrected"] < 0.99
    assert found["width against people's"] < 1
