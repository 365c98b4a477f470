"""The script commands in the manual of release 0.1.0 still work."""

import os
import re
import runpy
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest

SCRIPTS = Path(__file__).parents[1] / "scripts"
COMMANDS = [
    "benchmark --photos DIR --count 8 --no-bf16 --tenfold --json",
    "benchmark_report.py",
    "benchmark_scores.py DATA --agreement",
    "benchmark_study.py",
    "listen.py",
    "measure_alt_text.py --data CONCADIA --orders 12",
    "measure_fidelity.py --data COCO --data FLICKR8K --limit 40",
    "measure_flaws.py --data COCO --data FLICKR8K --vizwiz VIZWIZ --limit 110",
    "measure_heatmaps.py --data COCO --collages 45 --choose",
    "measure_labels.py --count 10",
    "measure_relevance.py",
    "measure_rightness.py FLICKR8K",
    "reproduce --data FLICKR8K --pretrain COCO --real VIZWIZ --jobs 2 --quick",
    "reproduce --data VIZWIZ --pretrain COCO --full --only systems",
    "reproduce_context_gru.py --data CONCADIA --pretrain FLICKR8K",
    "simulate_coverage.py",
    "train_flaws.py",
]


@pytest.fixture
def module_behind(monkeypatch):
    def find(name):
        if not name.endswith(".py"):
            return re.search(r'-m ([\w.]+) "\$@"', (SCRIPTS / name).read_text())[1]
        modules = []
        monkeypatch.setitem(sys.modules, "forwarding", SimpleNamespace(forward_to=modules.append))
        runpy.run_path(str(SCRIPTS / name))
        return modules[0]

    return find


@pytest.mark.parametrize("command", COMMANDS, ids=lambda each: each.split()[0])
def test_each_command_reaches_a_script_that_takes_its_options(
    command, module_behind, monkeypatch, capsys
):
    name, *arguments = command.split()
    monkeypatch.setattr(sys, "argv", [name, *arguments, "--help"])
    with pytest.raises(SystemExit) as stopped:
        runpy.run_path(find_spec(module_behind(name)).origin, run_name="__main__")
    assert stopped.value.code == 0
    assert "Usage:" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["analyse_concadia.py", "make_examples.py"])
def test_the_scripts_without_options_are_found(name, module_behind):
    assert find_spec(module_behind(name))


def test_an_old_path_passes_on_its_arguments_and_exit_status_from_any_folder(tmp_path):
    command = [sys.executable, SCRIPTS / "benchmark_report.py", "--judgements", "a few"]
    environment = os.environ | {"PYTHONPATH": ""}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 2
    assert "'a few' is not a valid integer" in result.stderr
