import csv

from qacap.table_files import as_csv, as_latex
from qacap.text_table import Table

TABLE = Table(
    "Lost, %",
    ["System", "CIDEr-D", "Note"],
    [
        ["=mine_1 & co", "-2.5 (-4.0 to +1.0)", "a, b"],
        ["[old]", "7.0 (too few to tell)", ""],
        ["third", "none", ""],
    ],
)


def test_csv_has_numbers_in_columns_of_their_own_and_runs_no_formula():
    assert list(csv.reader(as_csv(TABLE).decode("utf-8-sig").splitlines())) == [
        ["System", "CIDEr-D", "CIDEr-D low", "CIDEr-D high", "Note"],
        ["'=mine_1 & co", "-2.5", "-4.0", "+1.0", "a, b"],
        ["[old]", "7.0", "", "", ""],
        ["third", "", "", "", ""],
    ]


def test_latex_keeps_names_as_text_and_splits_a_wide_table():
    latex = as_latex(TABLE)
    assert r"\caption{Lost, \%}" in latex
    assert r"=mine\_1 \& co & $-2.5$ {\scriptsize $[-4.0, +1.0]$} & a, b \\" in latex
    assert "\n{}[old] & $7.0$ &" in latex
    wide = as_latex(Table("Wide", list("abcdefg"), [list("1234567")]))
    assert [line for line in wide.splitlines() if line[0] == "1"] == [
        r"1 & 2 & 3 & 4 & 5 \\",
        r"1 & 6 & 7 \\",
    ]
