import csv

from qacap.evaluation.for_paper import paper_file
from qacap.evaluation.report import all_tables
from qacap.evaluation.results import SHIPPED_RESULTS, read_results
from qacap.metrics.intervals import Estimate
from qacap.tables import Number, Table, figure
from tests.support.latex import compile_paper, needs_latex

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


@needs_latex
def test_the_latex_compiles_with_a_figure(tmp_path):
    results = read_results(SHIPPED_RESULTS)[0]
    drawn = paper_file(results, ".pdf", None, systems=(), scores=(), groups=())
    (tmp_path / "figure.pdf").write_bytes(drawn)
    square = Table("Square", list("abcdefgh"), [*WIDE.rows] * 8)
    tables = [each.as_latex() for each in (TABLE, WIDE, square, *all_tables(results))]
    compile_paper(tmp_path, "\\clearpage\n".join([*tables, r"\includegraphics{figure}"]))
