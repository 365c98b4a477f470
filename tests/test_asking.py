"""Questions through the command, Python, calibration and training."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

import qacap
from qacap.caption import caption_as_json
from qacap.cli import main
from qacap.evidence import gathering

SOURCE = """import qacap
def caption(photo): return "A cat."
def only(photo, question): return "yes"
def both(photo, question=""):
    if not question: return "A cat."
    if "date" in question: return qacap.Caption("unanswerable", 0.9)
    return qacap.Caption("cat", 0.9 if "animal" in question else 0.2)
class Mute(qacap.Captioner):
    def describe(self, photo): return qacap.Caption("A cat.")
class Echo(Mute):
    def answer(self, photo, question): return qacap.Caption(question.lower().strip("?"), 0.5)
"""


@pytest.fixture
def run(tmp_path, monkeypatch, captioned_folder):
    """Runs a command in a folder that has mine.py, and five photos in photos/."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QACAP_CALIBRATIONS", str(tmp_path / "calibrations"))
    Path("mine.py").write_text(SOURCE)
    Path("photos").mkdir()
    for photo in (captioned_folder / "val").iterdir():
        Path("photos", photo.name).write_bytes(photo.read_bytes())
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


def counted(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or real(*given))
    return calls


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ask photos", "either --question TEXT or --questions FILE"),
        ("ask photos --question Why? --questions mine.py", "either --question"),
        ("ask photos --question ?", "The question is empty"),
        (f"ask photos --question {'a' * 501}", "the limit is 500"),
        ("ask photos --question Why? --model aoanet", "aoanet cannot take questions"),
        ("ask photos --question Why? --model py:mine.py:caption", "a parameter named question"),
        ("ask photos --question Why? --model py:mine.py:Mute", "a method answer"),
        ("caption photos --model py:mine.py:only", "needs a question"),
    ],
)
def test_a_wrong_call_is_refused_before_a_photo_is_read(run, line, cause, monkeypatch):
    monkeypatch.setattr(gathering, "scan_photo", None)
    result = run(f"{line} --no-cache")
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_files_questions_are_answered_in_order_and_each_photo_is_read_once(run, monkeypatch):
    rows = "cat,One?\nCoffee.png,Two?\ngone.png,Three?\nCat.png,\nCat.png,Five?\n"
    Path("q.csv").write_text(f"image,question\n{rows}")
    scans = counted(monkeypatch, gathering, "scan_photo")
    result = run("ask photos --questions q.csv --model py:mine.py:Echo --json --no-cache")
    lines = list(map(json.loads, result.stdout.splitlines()))
    assert [each.get("question") for each in lines] == ["One?", "Two?", None, None, "Five?"]
    assert [(each["guess"] or each)["text"] for each in lines[::4]] == ["one", "five"]
    assert "line 4: There is no such photo" in lines[2]["error"]
    assert "3 photo(s) have no question" in result.stderr
    assert (result.exit_code, len(scans)) == (1, 2)

    # What the command prints can be given back to it.
    Path("answers.jsonl").write_text(result.stdout)
    again = run("ask photos/Cat.png --question FIVE --model file:answers.jsonl --json")
    assert (again.exit_code, json.loads(again.stdout)["text"]) == (0, lines[4]["text"])


def write_questions(split, truths):
    """Each photo is asked each kind of question three times, and people give these answers."""
    entries = [
        {
            "image": f"../photos/{photo.name}",
            "question": f"Which {kind} is number {number}?",
            "answers": [{"answer": truth}] * 10,
            "answer_type": truth if truth == "unanswerable" else "other",
        }
        for photo in Path("photos").iterdir()
        for kind, truth in zip(("animal", "brand", "date"), truths, strict=True)
        for number in range(3)
    ]
    Path(split).mkdir(exist_ok=True)
    Path(f"{split}.json").write_text(json.dumps(entries))


def test_answers_are_calibrated_apart_from_captions_and_alike_through_both_doors(run):
    write_questions("train", ["cat", "unanswerable", "unanswerable"])
    write_questions("val", ["cat", "acme", "unanswerable"])
    result = run("calibrate py:mine.py:both --data . --task questions")
    assert (result.exit_code, "15 of 30 answers are right" in result.stderr) == (0, True)
    model = qacap.load("py:mine.py:both")
    assert not model.caption("photos/Cat.png").is_calibrated
    sure, unsure, declined = (
        model.ask("photos/Cat.png", q) for q in ("animal?", "brand?", "date?")
    )
    # The model declines with the same figure as it answers, which must not count against it.
    assert (sure.text, sure.confidence > 0.8) == ("cat", True)
    assert (unsure.text, unsure.guess.text) == ("unanswerable", "cat")
    assert declined.confidence > 0.8 > unsure.confidence
    for told in (sure, unsure):
        asked = f"ask photos/Cat.png --question {told.question} --model py:mine.py:both --json"
        line, expected = json.loads(run(asked).stdout), caption_as_json(told)
        assert line["confidence"] == pytest.approx(expected["confidence"], abs=1e-3)
        for key in ("question", "text", "verdict", "message", "reading"):
            assert line[key] == expected[key]


@pytest.mark.parametrize(
    ("train", "dev", "status", "said"),
    [
        (["unanswerable"] * 3, ["cat", "acme", "may"], 0, "15 of 30 answers are right"),
        (["cat"] * 3, ["cat", "unanswerable", "unanswerable"], 0, "15 of 30 answers are right"),
        (["cat"] * 3, ["unanswerable"] * 3, 1, "0 of 30 answers are right. A first calibration"),
    ],
)
def test_a_split_may_have_no_unanswerable_question_or_no_other(run, train, dev, status, said):
    write_questions("train", train)
    write_questions("val", dev)
    result = run("calibrate py:mine.py:both --data . --task questions")
    assert (result.exit_code, said in result.stderr) == (status, True)
    if status == 0:
        model = qacap.load("py:mine.py:both")
        told = [model.ask("photos/Cat.png", each).text for each in ("animal?", "brand?", "date?")]
        assert told == ["cat", "unanswerable", "unanswerable"]


def test_a_trained_adapter_answers_a_follow_up_from_the_same_look_and_never_captions(
    run, monkeypatch
):
    from qacap.models.encoders.siglip import PatchEncoder

    Path("photos/questions.csv").write_text("image,question,answer,split\nCat,Who?,cat,train\n")
    Path("tiny.toml").write_text('family = "smolvlm-questions"\nepochs = 1\n[network]\nbeam = 1\n')
    assert run("train tiny.toml --data photos --output asks").exit_code == 0
    assert json.loads(Path("asks/config.json").read_text())["training"]["steps"] == 1
    assert "answers questions, and writes no captions" in run("caption photos --model asks").stderr

    model = qacap.load("asks")
    scans = counted(monkeypatch, gathering, "scan_photo")
    passes = counted(monkeypatch, PatchEncoder, "__call__")
    model.ask("photos/Cat.png", "What is this?")
    first = len(passes)
    follow_up = model.ask("photos/Cat.png", "What colour is it?")
    assert (follow_up.question, len(scans)) == ("What colour is it?", 1)
    assert len(passes) == first > 0


def test_a_tiff_with_more_pages_gets_a_notice_and_one_with_a_thumbnail_does_not(run):
    page = Image.open("photos/Cat.png")
    page.save("pages.tif", save_all=True, append_images=[page.rotate(90)])
    (thumbnail := page.resize((8, 8))).encoderinfo = {"tiffinfo": {254: 1}}
    page.save("one.tif", save_all=True, append_images=[thumbnail])
    result = run("ask pages.tif one.tif --question Why? --model py:mine.py:only --json")
    notices = [json.loads(line)["notice"] for line in result.stdout.splitlines()]
    assert ("only the first" in notices[0], notices[1]) == (True, None)
