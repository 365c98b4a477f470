import re
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import qacap
from qacap.cli import main
from qacap.evaluation.for_paper import chosen_plots
from qacap.evaluation.results import SHIPPED_RESULTS, Results, result_files
from qacap.metrics.intervals import Estimate
from qacap.plots import Plot, draw


@pytest.fixture(scope="module")
def file():
    read = {each: Results.read(each) for each in result_files(SHIPPED_RESULTS)}
    return next(
        each
        for each, results in read.items()
        if results.headline == "cider" and {"baseline", "dualnet"} <= set(results.systems)
    )


def texts_in(svg):
    return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_a_small_gap_looks_small_and_names_stay_text():
    rates = {"<b>$x^$": Estimate(0.150, 0.1, 0.2), "R&D": Estimate(0.158)}
    plot = Plot("Rate", {"_first": rates}, True, (0, 1))
    svg = draw([plot], ".svg")
    assert {"0%", "100%", "_first", "Rate, with 95% intervals", *rates} <= set(texts_in(svg))
    assert draw([plot], ".svg") == svg
    pdf = draw([plot], ".pdf")
    assert not re.search(rb"/Subtype /(Image|Type3)", pdf)


def test_an_evaluations_figure_has_the_chosen_scores_and_their_paired_differences(file):
    results = Results.read(file)
    chosen = {"systems": ["dualnet", "baseline"], "scores": ["cider"], "groups": ["all"]}
    scores, leads = chosen_plots(results, **chosen)
    whole = results.slices[0]
    assert {name: [*rows.values()] for name, rows in scores.series.items()} == {
        name: [whole.scores[name]["cider"]] for name in chosen["systems"]
    }
    assert scores.limits[0] < 0
    (lead,) = leads.series["baseline minus dualnet"].values()
    assert lead == whole.lead("baseline", "dualnet", "cider")
    assert leads.limits[0] == -leads.limits[1]


def test_the_command_and_python_write_the_same_files(file, tmp_path):
    def run(name, *more):
        return CliRunner().invoke(main, ["table", str(file), "--output", tmp_path / name, *more])

    for suffix in (".svg", ".tex"):
        run(f"command{suffix}", "--system", "dualnet", "--label", "tab:main")
        text = qacap.table(file, tmp_path / f"python{suffix}", systems="dualnet", label="tab:main")
        (written,) = {each.read_text("utf-8") for each in tmp_path.glob(f"*{suffix}")}
        assert all("dualnet" in each and "baseline" not in each for each in (text, written))
    assert "must end in one of .tex, .csv, .pdf, .svg" in run("figure.png").stderr
    assert "no score 'nice'" in run("figure.pdf", "--score", "nice").stderr
