"""From an evaluation's output folder to a paper's table, and a reviewer's check of it."""

import csv
import json
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from qacap.cli import main
from qacap.evaluation.results import read_results

SOURCE = """def cat(photo): return "A brown cat looks up."
def cup(photo): return "A red cup of coffee."
"""


def run(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture(autouse=True)
def _evaluated(tmp_path, monkeypatch, captioned_folder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("qacap.metrics.intervals.RESAMPLES", 100)
    shutil.copytree(captioned_folder, "mini")
    Path("own.py").write_text(SOURCE)
    models = "--model 'the cat=py:own.py:cat' --model cup=py:own.py:cup"
    quick = "--without confidence --without match --without reading"
    run(f"evaluate {models} --data mini --noise none --noise dark {quick} --output out")


def edit(pattern, old, new):
    (file,) = Path().glob(pattern)
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new), "utf-8")


def test_one_table_has_the_chosen_systems_scores_and_groups():
    chosen = "--system cup --system 'the cat' --score bleu1 --group easy --group noise:dark"
    run(f"table out {chosen} --output t.csv")
    header, *rows = csv.reader(Path("t.csv").read_text("utf-8-sig").splitlines())
    assert header[1::3] == ["BLEU-1, easy (2)", "BLEU-1, dark noise (5)"]
    found = {row[0]: float(row[4]) for row in rows}
    stored = read_results(Path("out"))[0].slices[-1].scores
    cup, cat = (stored[name]["bleu1"].value for name in ("cup", "the cat"))
    assert cup != cat
    expected = {"cup": cup, "the cat": cat, "the cat minus cup": cat - cup}
    assert found == pytest.approx(expected, abs=0.002)

    run(f"table out {chosen} --label tab:main --output t.tex")
    latex = Path("t.tex").read_text("utf-8")
    assert (latex.count(r"\begin{table}"), r"\label{tab:main}" in latex) == (1, True)
    assert "Choose from: all, easy" in run("table out --group simple", 2)


def test_a_folder_reproduces_when_moved_and_its_command_makes_it_again():
    (record,) = Path("out/records").iterdir()
    command = json.loads(record.read_text())["command"]
    shutil.copytree("out", "sent/out")
    said = run("reproduce sent/out")
    assert ("figures match" in said, "were not checked" in said) == (True, True)
    assert "not checked" not in run("reproduce sent/out --data mini")
    shutil.rmtree("out")
    run(command.removeprefix("qacap"))
    assert read_results(Path("out")) == read_results(Path("sent/out"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda: shutil.copy("mini/val/Coins.png", "mini/val/Cat.png"), "Cat.png has changed"),
        (lambda: Path("mini/val/Cat.png").unlink(), "Cat.png is missing"),
        (lambda: edit("mini/annotations/val.json", "A tabby.", "A lion."), "references of val/Cat"),
        (lambda: edit("out/*.rows.jsonl", "A red cup of", "A"), "scores cup bleu1 value is"),
        (lambda: edit("out/*.json", '"photos":5', '"photos":50'), "50 in the file, and 5 now"),
    ],
)
def test_what_differs_is_named(change, cause):
    change()
    assert cause in run("reproduce out", 1)
