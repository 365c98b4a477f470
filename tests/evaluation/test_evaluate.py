import json
import shutil

import pytest
from click.testing import CliRunner

import qacap
from qacap.cli import main
from qacap.data import read_split
from qacap.evaluation.results import SHIPPED_RESULTS, Results, read_results
from qacap.metrics.scores import References
from qacap.models.cache import cache_folder
from qacap.models.checkpoint import UNTUNED, Checkpoint, find_checkpoint
from qacap.models.families.recurrent import WordNetwork
from qacap.models.features import FeatureCache

PAIR = "--model aoanet --model aoanet-dualnet"


@pytest.fixture
def run(tmp_path, monkeypatch, captioned_folder):
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(cache_folder() / "captions", ignore_errors=True)
    shutil.copytree(captioned_folder, "mini")
    command = ["evaluate", "--data", "mini", "--without", "match", "--without", "reading"]
    return lambda line: CliRunner().invoke(main, command + line.split(), catch_exceptions=False)


def test_scores_are_those_of_the_captions_that_a_user_gets(run, captioned_folder):
    result = run(f"{PAIR} --noise none --noise Rotate --severity 1 --seed 3 --json")
    assert result.exit_code == 0
    slices = json.loads(result.stdout)["slices"]
    assert [(each["group"], each["photos"]) for each in slices] == [
        ("all", 5),
        ("easy", 2),
        ("medium", 2),
        ("hard", 1),
        ("no flaw", 4),
        ("dark", 1),
        ("blurred, dark, bright or turned", 1),
        ("none of those four", 4),
        ("all", 5),
    ]
    photos, noisy = read_split(captioned_folder, "dev"), slices[-1]
    references, expected = References([photo.captions for photo in photos]), []
    for model in ("aoanet", "aoanet-dualnet"):
        views = [qacap.add_noise(photo.path, "rotate", 1, 3) for photo in photos]
        texts = [caption.text for caption in map(qacap.load(model).caption, views)]
        expected.append(references.measure(texts).cider_of_each.mean())
        assert noisy["scores"][model]["cider"]["value"] == pytest.approx(expected[-1], abs=1e-3)
    (gap,) = noisy["differences"]
    assert gap["scores"]["cider"]["value"] == pytest.approx(expected[1] - expected[0], abs=1e-3)


def test_confidences_are_measured_for_each_model_and_group_and_charted(run, tmp_path):
    result = run(f"{PAIR} --output out --full")
    assert "Word ECE" in result.stdout
    assert "Brier skill" in result.stdout
    whole, easy, *_ = read_results(tmp_path / "out")[0].slices
    captions = [qacap.load("aoanet").caption(photo) for photo in (tmp_path / "mini/val").iterdir()]
    words = [word for caption in captions for word in caption.words]
    found = whole.reliability["aoanet"]
    for bins, kind in [(found.words, "confidence"), (found.raw_words, "raw_confidence")]:
        total = sum(each.count * each.confidence for each in bins)
        assert total == pytest.approx(sum(getattr(word, kind) for word in words), abs=0.02)
    assert sum(each.count for each in easy.reliability["aoanet-dualnet"].captions.bins) == 2
    (charts,) = (tmp_path / "out").glob("*.html")
    assert "Words, calibrated: hard (1 photos)" in charts.read_text("utf-8")


def test_a_missing_photo_is_named_and_counted(run, tmp_path):
    (tmp_path / "mini/val/Cat.png").unlink()
    result = run("--model aoanet --output out")
    assert result.exit_code == 1
    assert "Cat.png: The file does not exist." in result.stderr
    assert "without 1 unreadable" in result.stderr
    assert "4 photo(s) of mini, dev split" in result.stdout
    assert read_results(tmp_path / "out")[0].unreadable == ["Cat.png"]


def test_a_run_resumes_from_its_captions_even_if_a_line_was_cut(run, tmp_path, monkeypatch):
    first = run("--model aoanet --output out")
    (log,) = (tmp_path / "out/captions").iterdir()
    log.write_bytes(log.read_bytes()[:-9])
    shutil.rmtree(cache_folder() / "captions")
    again = run("--model aoanet --output out")
    assert (again.stdout, "4 of 5 captions come from" in again.stderr) == (first.stdout, True)
    monkeypatch.delattr(WordNetwork, "decode")
    assert run("--model aoanet --output out").stdout == first.stdout


def test_cached_captions_need_no_features_even_under_another_name(run, monkeypatch):
    first = json.loads(run("--model aoanet --without confidence --json").stdout)
    monkeypatch.delattr(FeatureCache, "of_views")
    again = json.loads(run("--model mine=aoanet --without confidence --json").stdout)
    assert again["slices"][0]["scores"]["mine"] == first["slices"][0]["scores"]["aoanet"]


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("--model best", 2, "Unknown model"),
        (f"{PAIR} --severity 1", 2, "needs --noise"),
        (f"{PAIR} --split holdout", 2, "holdout"),
        (f"{PAIR} --split test", 1, "Use the dev split"),
    ],
)
def test_wrong_calls(run, line, status, cause):
    result = run(line)
    assert (result.exit_code, result.stdout) == (status, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[]", "not a qacap result file"),
        ('{"format_version": 1}', "not a result file"),
        ("{", "not valid JSON"),
        ('{"format_version": 2, "slices": []}', "format 2.*Upgrade"),
    ],
)
def test_a_file_that_is_not_a_result_is_explained(tmp_path, content, cause):
    (tmp_path / "r.json").write_text(content)
    with pytest.raises(qacap.QacapError, match=cause):
        Results.read(tmp_path / "r.json")


def test_the_shipped_results_are_of_the_shipped_weights():
    measured = {
        run.hash
        for results in read_results(SHIPPED_RESULTS)
        for runs in results.systems.values()
        for run in runs
    }
    for model in ("baseline", "dualnet", "aoanet", "aoanet-dualnet"):
        assert Checkpoint.read(find_checkpoint(model)).fingerprint in measured


def test_the_untuned_model_has_an_adapter_that_changes_nothing(pair):
    base = qacap.load(UNTUNED)
    assert base.fingerprint != pair[0].fingerprint
    weights = base.unchecked.network.weights.state_dict()
    assert not any(weight.any() for name, weight in weights.items() if "lora_B" in name)
