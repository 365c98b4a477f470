import csv
import shutil
import subprocess

import pytest

from qacap.evaluation.report import all_tables
from qacap.evaluation.results import SHIPPED_RESULTS, read_results
from qacap.metrics.intervals import Estimate
from qacap.tables import Number, Table, figure

TABLE = Table(
    "Lost, %",
    ["System", "CIDEr-D", "Note"],
    [
        ["=mine_1 & co", figure(Estimate(-2.512, -4.04, 1.0), 50, "+"), "1.0 (0.0 to 2.0)"],
        ["[old]", figure(Estimate(-0.01, -9, 9), 3), Number(0.254, ".0%")],
        ["third", figure(None, 50), Number(1200, ",")],
    ],
)
WIDE = Table("Wide", list("abcdefgh"), [["*", *map(Number, range(7))]])


def test_text_rounds_each_figure_and_says_why_an_interval_is_missing():
    assert [[str(cell) for cell in row[1:]] for row in TABLE.rows] == [
        ["-2.5 (-4.0 to +1.0)", "1.0 (0.0 to 2.0)"],
        ["0.0 (too few to tell)", "25%"],
        ["none", "1,200"],
    ]
    assert "-2.5 (-4.0 to +1.0)" in TABLE.as_text()


def test_csv_has_whole_numbers_in_columns_of_their_own_and_runs_no_formula():
    assert list(csv.reader(TABLE.as_csv().decode("utf-8-sig").splitlines())) == [
        ["System", "CIDEr-D", "CIDEr-D low", "CIDEr-D high", "Note"],
        ["'=mine_1 & co", "-2.512", "-4.04", "1.0", "1.0 (0.0 to 2.0)"],
        ["[old]", "-0.01", "", "", "0.254"],
        ["third", "", "", "", "1200"],
    ]


def test_latex_is_one_labelled_float_that_keeps_names_as_text():
    latex = TABLE.as_latex()
    assert "\\caption{Lost, \\%}\n\\label{tab:lost}" in latex
    assert r"=mine\_1 \& co & $-2.5$ &" in latex
    assert "\n{}[old] & $0.0$ & $25\\%$" in latex
    wide = WIDE.as_latex()
    assert (wide.count(r"\begin{table}"), "h & $6.0$" in wide) == (1, True)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(tmp_path):
    square = Table("Square", list("abcdefgh"), [*WIDE.rows] * 8)
    tables = [TABLE, WIDE, square, *all_tables(read_results(SHIPPED_RESULTS)[0])]
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    text = "\\clearpage\n".join(table.as_latex() for table in tables)
    (tmp_path / "paper.tex").write_text(f"{start}\n{text}\\end{{document}}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    compiled = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stdout[-2000:]
