"""Researchers' own captioners, through each command that takes a model."""

import json

import pytest
from click.testing import CliRunner

import qacap
from qacap.cli import main
from qacap.evaluation import fitting

SOURCE = """import qacap
def cat(photo): return "A brown tabby\\ncat."
def guess(photo): return "A woman, a cat, a cup of coffee and a rocket."
def broken(photo): raise KeyError("weights")
def silent(photo): pass
def boastful(photo): return qacap.Caption("A cat.", 1.5)
class Echo(qacap.Captioner):
    reads_context = True
    def describe(self, photo): return qacap.Caption("No context.")
    def describe_in_context(self, photo, context): return qacap.Caption(context, 0.5)
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(SOURCE)
    monkeypatch.setenv("QACAP_CALIBRATIONS", str(tmp_path / "calibrations"))
    return f"py:{tmp_path / 'mine.py'}"


def run(line):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_function_is_calibrated_evaluated_and_studied(
    mine, captioned_folder, photos, tmp_path, monkeypatch
):
    cat, data = f"{mine}:cat", f"--data {captioned_folder}"
    assert qacap.load(cat).caption(photos["Cat"]).message.startswith("I may be wrong")
    monkeypatch.setattr(fitting, "FEWEST_CAPTIONS", 5)
    monkeypatch.setattr(fitting, "FEWEST_OF_EACH", 1)
    run(f"calibrate {cat} {data}")
    right, wrong = (qacap.load(cat).caption(photos[name]) for name in ("Cat", "Coins"))
    assert (right.text, right.is_calibrated) == ("A brown tabby cat.", True)
    assert right.confidence > wrong.confidence
    assert not qacap.load(f"{mine}:guess").caption(photos["Cat"]).is_calibrated

    both = f"--model {cat} --model aoanet"
    results = json.loads(run(f"evaluate {both} {data} --json --output {tmp_path / 'out'}"))
    scores = results["slices"][0]["scores"]
    assert scores[cat]["cider"]["value"] > 0
    assert ("raw_ece" in scores[cat], "raw_ece" in scores["aoanet"]) == (False, True)
    study = f"study create s --images {captioned_folder / 'val'} {both} --db {tmp_path / 's.db'}"
    assert "Created s" in run(study)


def test_a_class_can_read_context(mine, photos):
    assert qacap.load(f"{mine}:Echo").caption(photos["Cat"], context="Tibbles").text == "Tibbles"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("broken", "failed: KeyError"),
        ("silent", "gave a NoneType"),
        ("boastful", "not from 0 to 1"),
        ("absent", "no attribute 'absent'"),
        ("qacap", "neither a function"),
    ],
)
def test_a_faulty_captioner_is_named_with_the_cause(mine, photos, name, cause):
    with pytest.raises(qacap.QacapError, match=cause):
        qacap.load(f"{mine}:{name}").caption(photos["Cat"])


def test_a_hugging_face_model_is_evaluated(tiny_model, captioned_folder, tmp_path):
    hub = f"hf:{tiny_model('llava')}"
    line = f"evaluate --model {hub} --data {captioned_folder} --limit 1 --output {tmp_path} --json"
    assert "raw_ece" in json.loads(run(line))["slices"][0]["scores"][hub]
    (log,) = (tmp_path / "captions").iterdir()
    entry = json.loads(log.read_text())
    assert entry["image"] == "Coffee.png"
    assert [word for word, _ in entry["words"]] == entry["text"].split() != []
    assert all(0 <= confidence <= 1 for _, confidence in entry["words"])
