"""`evaluate` and `score` on answers to questions. No model is loaded."""

import csv
import json
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from starlette.applications import Starlette
from starlette.testclient import TestClient

import qacap
from qacap.caption import Caption, Request
from qacap.cli import main
from qacap.engine import Row, System
from qacap.evaluation.explorer import CaseQuery, find_explorable, select
from qacap.evaluation.findings import assess
from qacap.evaluation.photo_set import EvaluatedPhoto
from qacap.evaluation.results import read_results
from qacap.evaluation.rows import PhotoRow
from qacap.evaluation.slices import ScoredRows
from qacap.metrics.vqa import accuracy
from qacap.ui.pages.failures import page as failures
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.pages.results import page as results_page
from qacap.ui.services import Services
from scripts.measure.told_numbers import witnesses

NO = "unanswerable"
# Each photo's question, its type of answer, and people's answers.
ASKED = {
    "Cat": ("What animal is this?", "other", ["cat"] * 8 + ["kitten"] * 2),
    "Coffee": ("Is the cup full?", "yes/no", ["yes"] * 9 + [NO]),
    "Coins": ("How many coins?", "number", ["24"] * 10),
    "Rocket": ("What is the date?", NO, [NO] * 10),
    "Astronaut": ("What is her name?", NO, [NO] * 10),
}
ANSWERS = {
    "bold": [("A kitten.", 0.9), ("Yes", 0.8), ("25", 0.6), ("07/31", 0.85), (NO, 0.99)],
    "shy": [("cat", ""), (NO, ""), ("24", ""), (NO, ""), ("", "")],
}
EVALUATE = "evaluate --task questions --data mini --without confidence --without reading"
SCORE = "score --task questions --references mini/questions/val.json --predictions"


def run(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch, captioned_folder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("qacap.metrics.intervals.RESAMPLES", 100)
    monkeypatch.setattr("qacap.evaluation.evaluate.runtime_name", lambda: "no model")
    shutil.copytree(captioned_folder, "mini")
    shutil.copytree(captioned_folder, "unasked")
    questions = [
        {"image": f"{name}.png", "question": question, "answer_type": kind}
        | {"answers": [{"answer": each} for each in people]}
        for name, (question, kind, people) in ASKED.items()
    ]
    Path("mini/questions").mkdir()
    Path("mini/questions/val.json").write_text(json.dumps(questions))
    with Path("answers.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "system", "question", "answer", "confidence"])
        for system, answers in ANSWERS.items():
            writer.writerow(["of-another-split.png", system, "What is it?", "a tin", ""])
            for each, answer in zip(questions, answers, strict=True):
                writer.writerow([each["image"], system, each["question"], *answer])
    Path("other.json").write_text('[{"image": "x.png", "answer": "tin"}]')
    Path("captions.json").write_text('[{"image": "Cat.png", "caption": "A cat on a mat."}]')


@pytest.mark.parametrize(("agree", "marks"), [(0, 0), (1, 0.3), (2, 0.6), (3, 0.9), (4, 1)])
def test_accuracy_is_vizwizs_whatever_the_case_articles_and_punctuation(agree, marks):
    people = ["2 campbells tins"] * agree + ["soup"] * (10 - agree)
    assert accuracy("The two Campbell's tins.", people) == pytest.approx(marks)


def test_both_commands_give_the_figures_worked_out_by_hand():
    expected = {
        "bold": {"accuracy": 52, "answered": 80, "wrong": 50, "answers_unanswerable": 50}
        | {"numbers": 2, "invented_numbers": 100, "above_declining": 6}
        | {"coverage_at_10": 20, "coverage_at_20": 20, "auroc": 75, "answer_ece": 33.75},
        "shy": {"accuracy": 66, "answered": 40, "wrong": 0, "answers_unanswerable": 0}
        | {"numbers": 1, "invented_numbers": 0, "above_declining": 20},
    }
    run(f"{EVALUATE} --model file:answers.csv --output out")
    whole, *groups = read_results(Path("out"))[0].slices
    scored = list(map(json.loads, run(f"{SCORE} answers.csv --json").stdout.splitlines()))
    for (system, figures), found in zip(expected.items(), scored, strict=True):
        assert found["system"] == system
        assert {name: found[name] for name in found["intervals"]} == pytest.approx(figures)
        assert {name: whole.scores[system][name].value for name in figures} == figures
        assert found["declining"]["accuracy"] == pytest.approx(46)
    assert whole.declining["accuracy"].value == 46
    assert whole.lead("shy", "bold", "accuracy").value == 14
    assert "coverage_at_20" not in whole.scores["shy"]
    curve = [(cut.coverage, cut.error_rate) for cut in whole.reliability["bold"].risk_coverage]
    assert curve == [(0.2, 0), (0.4, 0.5), (0.6, 0.3333), (0.8, 0.5)]
    by_group = {each.group: each.scores["bold"]["accuracy"].value for each in groups}
    assert [by_group[name] for name in ("other", "yes/no", NO, "dark")] == [60, 100, 50, 0]
    assert scored[0]["answer_types"][NO]["accuracy"] == 50


def test_an_accuracy_is_never_shown_without_the_share_answered_and_the_floor():
    summary = run(f"{EVALUATE} --model file:answers.csv --output out").stdout
    for text in (summary, run("table out --score accuracy --group yes/no").stdout):
        assert ("Answered" in text, "Always declining" in text) == (True, True)
    assert "figures match" in run("reproduce out").stdout
    file = Path("mini/questions/val.json")
    file.write_text(file.read_text().replace("How many", "Which"))
    assert "references of val/Coins.png have changed" in run("reproduce out", 1).stdout


def test_the_explorer_finds_each_kind_of_failure_and_searches_the_questions():
    run(f"{EVALUATE} --model file:answers.csv --output out")
    index = find_explorable(Path("out"))[0].read_cases()

    def found(**form):
        cases = select(index, CaseQuery.parse(form, index))
        return [f"{Path(each.case.image).stem} {each.system}" for each in cases]

    assert found(sort="confident") == ["Rocket bold", "Coins bold"]
    assert found(sort="answered") == ["Rocket bold"]
    assert found(sort="declined") == ["Coffee shy"]
    assert found(word="coin") == ["Coins bold"]


def test_the_pages_show_the_question_the_floor_and_the_curve(database):
    run(f"{EVALUATE} --model file:answers.csv --output out")
    own = {"results": read_results(Path("out")), "results_folder": Path("out")}
    services = Services(database, Operator("a secret for the tests"), **own)
    app = Starlette(routes=failures.routes(services) + results_page.routes(services))
    client = TestClient(app, headers={"Authorization": "Bearer a secret for the tests"})
    html = client.get("/failures?word=animal").text
    assert ("<q>What animal is this?</q>" in html, "kitten (2 of 10)" in html) == (True, True)
    link = client.get(re.search(r'href="([^"]+/compare)"', html)[1], follow_redirects=False)
    assert "question=What%20animal%20is%20this%3F" in link.headers["location"]
    html = client.get("/results").text
    assert ("Always declining" in html, "bold could answer 20%" in html) == (True, True)
    for address in re.findall(r'href="([^"]+\.csv)"', html):
        assert client.get(address).status_code == 200
    curve, *points = client.get("/results/0/risk/0").json()["data"]
    assert curve["x"] == [0.2, 0.4, 0.6, 0.8]
    assert [(each["x"], each["y"]) for each in points] == [([0.8], [0.5]), ([0.4], [0])]


def test_score_reads_a_withheld_answer_from_what_ask_prints():
    guess = {"text": "cat", "confidence": 0.4, "raw_confidence": None}
    line = {"image": "Cat.png", "question": ASKED["Cat"][0], "text": NO, "confidence": 0.1}
    Path("asked.jsonl").write_text(json.dumps(line | {"verdict": "withhold", "guess": guess}))
    found = json.loads(run(f"{SCORE} asked.jsonl --json").stdout)
    assert (found["answered"], found["coverage_at_10"], found["coverage"]) == (0, 100, 0.2)


def test_a_function_is_asked_each_question_of_a_table_under_each_noise():
    rows = ["image,question,answer", "Cat.png,What is it?,cat", "Cat.png,Is it dark?,no"]
    Path("mini/val/questions.csv").write_text("\n".join(rows))

    def own(photo, question):
        return "cat" if photo.convert("L").resize((1, 1)).getpixel((0, 0)) > 90 else NO

    quick = {"without": ["confidence", "reading"], "noise": ["none", "dark"], "severity": 1}
    found = qacap.evaluate(own, "mini/val", task="questions", split="all", output="out", **quick)
    assert [row["right"] for row in found] == [True, False, False, False]
    losses = {each["score"]: each["value"] for each in found.scores if each["kind"] == "loss"}
    assert losses["answered"] == 100
    assert len(find_explorable(Path("out"))[0].read_cases().cases) == 4
    assert "figures match" in run("reproduce out").stdout


def test_a_submission_needs_no_answers_by_people_and_can_be_scored_later():
    asked = [{"image": f"{name}.png", "question": each[0]} for name, each in ASKED.items()]
    Path("mini/questions/test.json").write_text(json.dumps(asked))
    shutil.copytree("mini/val", "mini/test")
    said = run(f"{EVALUATE} --model file:answers.csv#shy --submission s.json")
    assert "there is no accuracy" in said.stderr
    assert {"image": "Astronaut.png", "answer": NO} in json.loads(Path("s.json").read_text())
    rows = qacap.score("mini/questions/val.json", "s.json", task="questions")
    assert [row["accuracy"] for row in rows] == [100, 100, 30, 100, 100]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{EVALUATE} --model file:answers.csv --data unasked", "unasked has no questions"),
        (f"{EVALUATE} --model file:answers.csv --split test", "no questions in its test split"),
        (f"{EVALUATE} --model file:other.json", "no answer for any of the 5 photos"),
        (f"{EVALUATE} --model file:captions.json", "holds captions"),
        (f"{EVALUATE} --model aoanet", "cannot take questions"),
        (f"{EVALUATE} --model file:answers.csv --meteor", "METEOR and SPICE score captions"),
        ("evaluate --data mini --model file:answers.csv", "--task questions"),
        (f"{SCORE} other.json", "is about other photos"),
        (f"{SCORE} captions.json", "holds captions"),
        (f"{SCORE} answers.csv --references mini/annotations/val.json", "and no questions"),
        (f"{SCORE} captions.json --task captions", "Add --task questions"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(line, cause):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert (result.exit_code > 0, result.stdout) == (True, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("model", "answered", "told"), [("aoanet", 0, None), ("file:answers.csv#bold", 100, 0)]
)
def test_qacaps_own_model_is_scored_as_told_and_another_on_its_own_answer(model, answered, told):
    question, _, people = ASKED["Cat"]
    photo = EvaluatedPhoto(Path("Cat.png"), tuple(people), question=question)
    written = Caption("cat", 0.9, question=question)
    guess = replace(written, confidence=0.5, raw_confidence=0.9, is_calibrated=True)
    withheld = replace(guess, text=NO, confidence=0.1, verdict="withhold", guess=guess)
    made = Row(Request(photo.path), System(model), withheld, written, None, None)
    row = assess(made, photo, None, (), False, image="Cat.png", system="a", model="a")
    whole = ScoredRows([row]).figures()["slices"][0]
    scores = {name: each.value for name, each in whole.scores["a"].items()}
    assert (scores["answered"], scores.get("told_answered")) == (answered, told)
    assert (scores["coverage_at_10"], scores["answer_ece"]) == (100, 50)
    fitted = ScoredRows([replace(row, fitted_on=True)]).figures()["slices"][0]
    assert "coverage_at_10" not in fitted.scores["a"]


def test_a_told_number_is_listed_with_its_print_and_the_people_who_give_it():
    known = {"reading": ("Aspirin", "75mg", "28 tablets"), "references": ("75 mg", "aspirin")}
    row = PhotoRow(image="a.jpg", system="a", model="a", caption="75 mg", **known)
    assert witnesses(row) == (["75mg"], 1)
    assert witnesses(replace(row, caption="75 mg, 5 a day")) == ([], 0)
