import csv
import json

import krippendorff
import numpy as np
import pytest
from click.testing import CliRunner

from qacap.cli import main

# Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability": 4 observers and 12 units.
PUBLISHED = {"A": "123321412...", "B": "1233224125.3", "C": ".3332342251.", "D": "12332441251."}
ROWS = [
    (unit, observer, value)
    for observer, values in PUBLISHED.items()
    for unit, value in enumerate(values, 1)
    if value != "."
]
COLUMNS = ["--item", "unit", "--rater", "observer", "--value", "score"]


def table(row_format="{},{},{}", header="unit,observer,score", rows=ROWS):
    return "\n".join([header, *(row_format.format(*row) for row in rows)]) + "\n"


@pytest.fixture
def run(tmp_path):

    def _run(text, *options, columns=COLUMNS, name="ratings.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        arguments = ["agreement", str(tmp_path / name), *columns, *options]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return _run


@pytest.mark.parametrize(
    ("level", "alpha"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849)]
)
def test_krippendorffs_published_example(run, level, alpha):
    figures = json.loads(run(table(), "--level", level, "--json").stdout)
    assert round(figures["alpha"], 3) == alpha
    assert [figures[name] for name in ("items", "paired_items", "raters")] == [12, 11, 4]
    low, high = figures["intervals"]["alpha"]
    assert -1 < low < alpha < high < 1
    assert f"{alpha} ({low:.3f} to {high:.3f})" in run(table(), "--level", level).stdout


@pytest.mark.parametrize(
    "text",
    [
        table("{};{};{},0", "\ufeffPilot ratings\n\nUnit;OBSERVER;Score"),
        table("{}\t{}\t {}.00 \r\n", "unit\tobserver\tscore"),
        table(rows=ROWS[::-1]),
        table().replace(",3\n", ",\uff13\n"),
        table() + "1,C,NA\n10,A,\n,,\n",
    ],
    ids=[
        "title and decimal commas",
        "tabs and empty rows",
        "another order",
        "wide digits",
        "missing values",
    ],
)
def test_a_table_as_people_save_it_gives_the_same_figures(run, text):
    assert run(text, "--level", "interval").stdout == run(table(), "--level", "interval").stdout


def test_names_match_in_any_case_and_numbers_draw_a_hint(run):
    names = [(unit, who, "vwxyz"[int(value) - 1]) for unit, who, value in ROWS]
    names = [(unit, who, value.upper() if who == "A" else value) for unit, who, value in names]
    words, numbers = run(table(rows=names)), run(table())
    assert words.stdout == numbers.stdout
    assert (words.stderr, "--level ordinal" in numbers.stderr) == ("", True)


def test_rows_without_a_value_are_counted(run):
    assert "Left out 2 row(s)" in run(table() + "1,C,n/a\n10,A,\n", "--level", "ordinal").stderr


@pytest.mark.parametrize("mark", ["None", "-", "#DIV/0!"])
def test_a_placeholder_among_numbers_is_no_rating(run, mark):
    result = run(table() + f"1,C,{mark}\n10,A,{mark}\n")
    assert result.stdout == run(table()).stdout
    assert f"Left out 2 row(s) with no score ({mark})" in result.stderr


@pytest.mark.parametrize(
    ("column", "kept", "unwanted"),
    [
        ("AssignmentStatus", "Approved", "Rejected"),
        ("Status", "AWAITING REVIEW", "TIMED-OUT"),
        ("Reject", "", "x"),
        ("excluded", "False", "True"),
    ],
)
def test_work_that_was_rejected_is_left_out_and_counted(run, column, kept, unwanted):
    rows = [*((*row, kept) for row in ROWS), (1, "E", 5, unwanted), (1, "A", 4, unwanted)]
    result = run(table("{},{},{},{}", f"unit,observer,score,{column}", rows))
    assert result.stdout == run(table()).stdout
    assert f"Left out 2 row(s) whose {column} is {unwanted}" in result.stderr


def test_minus_one_is_a_rating_on_a_scale_around_zero(run):
    rows = [(unit, who, int(value) - 2) for unit, who, value in ROWS]
    assert "0.849" in run(table(rows=rows), "--level", "interval").stdout


def test_none_among_words_is_an_answer(run):
    words = ["None", "Slight", "Some", "Much", "Grave"]
    rows = [(unit, who, words[int(value) - 1]) for unit, who, value in ROWS]
    assert run(table(rows=rows)).stdout == run(table()).stdout


def test_any_other_word_among_numbers_is_pointed_out(run):
    assert "count as answers (skip)" in run(table() + "1,C,skip\n").stderr


def test_two_spellings_of_a_name_are_one_item_or_rater(run):
    raters = {"A": ["José", "Jose\u0301"], "B": ["Ann Lee", "ann\u00a0 lee"], "C": ["7", "7.0"]}
    rows = [
        (f"{'I' if who == 'B' else 'i'}{unit}", raters.get(who, ["D.", "\uff24"])[unit % 2], value)
        for unit, who, value in ROWS
    ]
    result = run(table(rows=rows))
    assert result.stdout == run(table()).stdout
    assert "In the column unit, read I1 as i1" in result.stderr


def by_rater(extra="Notes", cell="fine"):
    lines = [
        f"{unit},{','.join(each)},{cell}"
        for unit, each in enumerate(zip(*PUBLISHED.values(), strict=True), 1)
    ]
    return "\n".join([f"unit,A,B,C,D,{extra}", *lines, "Mean,2.3,2.4,2.8,2.5,", ""])


@pytest.mark.parametrize("raters", ["", "--rater A --rater B --rater C --rater D"])
@pytest.mark.parametrize("extra", [("Notes", "fine"), ("Average", "2.5"), ("E", "")])
def test_a_column_for_each_rater(run, raters, extra):
    result = run(by_rater(*extra), columns=["--item", "unit", *raters.split()])
    assert result.stdout == run(table()).stdout


def test_a_column_for_each_item(run):
    lines = [f"{who},{','.join(values)}" for who, values in PUBLISHED.items()]
    text = "\n".join([f"observer,{','.join(f'Q{unit}' for unit in range(12))}", *lines])
    columns = ["--rater", "observer", *(f"--item=Q{unit}" for unit in range(12))]
    assert run(text, columns=columns).stdout == run(table()).stdout


@pytest.mark.parametrize(
    "text",
    [
        table(),
        by_rater("caption", "A dog"),
        "id,unit,A,B\n" + "".join(f"{n},u{n},1,2\n" for n in range(9)),
    ],
    ids=["one rating a row", "captions", "row numbers"],
)
def test_columns_that_are_not_raters_are_never_taken_for_them(run, text):
    result = run(text, columns=["--item", "unit"])
    assert (result.exit_code, "do not all look like raters" in result.stderr) == (2, True)


def test_label_studios_exports(run):
    def annotation(who, value, **more):
        result = {"from_name": "score", "type": "rating", "value": {"rating": int(value)}}
        return {"completed_by": {"id": 1, "email": who}, "result": [result], **more}

    full = [
        {
            "data": {"unit": unit},
            "annotations": [annotation(who, value) for each, who, value in ROWS if each == unit]
            + [annotation("E", 1, was_cancelled=True)],
        }
        for unit in range(1, 13)
    ]
    brief = [{"unit": u, "annotator": who, "score": [{"rating": int(v)}]} for u, who, v in ROWS]
    columns = ["--item", "unit", "--rater", "annotator", "--value", "score"]
    for export in (full, brief):
        assert run(json.dumps(export), columns=columns, name="a.json").stdout == run(table()).stdout


def test_by_gives_each_group_its_own_figures(run):
    rows = [(*row, "blind" if row[1] in "AB" else "sighted") for row in ROWS]
    text = table("{},{},{},{}", "unit,observer,score,group", rows)
    groups = json.loads(run(text, "--by", "group", "--level", "interval", "--json").stdout)["by"]
    alone = json.loads(run(table(rows=ROWS[:20]), "--level", "interval", "--json").stdout)
    assert list(groups) == ["blind", "sighted"]
    assert groups["blind"].items() <= alone.items()
    assert groups["blind"]["intervals"] == {"alpha": None, "mean": None}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table() + "1,A,5\n", "line 43: A already rated this item on line 2"),
        (table() + "13,A,good\n", "line 43: the score 'good' is not a number"),
        (table() + "13,A,inf\n", "line 43: the score 'inf' is not a number"),
        (table() + '13,A,"1,250"\n', "line 43: 1,250 could be 1250 or 1.250"),
        (table() + "13,#N/A,2\n", "line 43: the observer is #N/A, which stands for no value"),
        (table() + "13,A,99\n", "line 43: 99 is off the other ratings' scale of 1 to 5"),
        (table() + "13,A,-1\n", "looks like a code for no answer"),
        (table() + "NA,A,2\n", "line 43: the unit is NA"),
        (table() + "1.23457E+11,A,2\n", "that a spreadsheet has rounded"),
        (table(header="unit,A,B"), "If each rater has a column"),
        (table() + "13,,2\n", "line 43: the observer is empty"),
        (table(header="unit,observer,mark"), "score"),
        (table(rows=[]), "has no ratings"),
        (table(rows=ROWS[:9]), "no item has two raters"),
        (table("{},{},3"), "all got the same value"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_table_that_cannot_be_used_is_refused_with_the_cause(run, text, cause):
    result = run(text, "--level", "ordinal")
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr


def test_an_item_in_two_photos_is_refused(run):
    assert "another observer on line 2" in run(table(), "--photo", "observer").stderr


def test_one_column_in_two_roles_is_a_wrong_call(run):
    assert run(table(), "--item", "Score").exit_code == 2


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@pytest.mark.parametrize(
    ("name", "items", "raters"), [("blind_raters", 68, 16), ("sighted_raters", 270, 58)]
)
def test_real_ratings_match_the_krippendorff_package(real_data, name, items, raters, level):
    file = real_data / "ratings" / f"{name}.csv"
    rows = list(csv.DictReader(file.read_text(encoding="utf-8").splitlines(keepends=True)))
    item, rater = (
        np.unique([row[column] for row in rows], return_inverse=True)[1]
        for column in ("description", "participant")
    )
    options = "--item context --item description --rater participant --photo img_id --json"
    for question in [column for column in rows[0] if column.startswith("q_")]:
        matrix = np.full((raters, items), np.nan)
        matrix[rater, item] = [float(row[question]) for row in rows]
        arguments = ["agreement", str(file), *options.split(), "--value", question]
        figures = json.loads(CliRunner().invoke(main, [*arguments, "--level", level]).stdout)
        expected = krippendorff.alpha(matrix, level_of_measurement=level)
        assert figures["alpha"] == pytest.approx(expected, abs=1e-12)
        assert (figures["items"], figures["raters"]) == (items, raters)
