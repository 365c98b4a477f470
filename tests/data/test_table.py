import io

import openpyxl
import pytest

from qacap import QacapError
from qacap.data.table import read_table

COLUMNS = ("image", "caption")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('image,caption\na.jpg,"Café, open"', 2),
        ("\ufeffImage;CAPTION\r\na.jpg;Café, open\r\n", 2),
        ("caption\timage\rCafé, open\ta.jpg\r", 2),
        ('"image", "caption" \n"a.jpg", "Café, open" \n', 2),
        ('My 5" prints; image, by date\n\nimage,caption\n,\n\na.jpg,"Café, open"\n,,,\n', 6),
        ("sep=;\nimage;caption;;\na.jpg;Café, open;;\n", 3),
        (',image,caption,notes\n0,a.jpg,"Café, open"\n,image,caption,notes\n', 2),
        ('image,caption\na.jpg,"Café, open",\n', 2),
    ],
)
def test_a_table_as_people_save_it(write, text, line):
    (row,) = read_table(write("t.csv", text), COLUMNS, optional=["split"])
    assert (row.line, row.cells) == (line, {"image": "a.jpg", "caption": "Café, open"})


def test_a_quoted_newline_stays_in_its_cell_and_counts_as_a_line(write):
    file = write("t.csv", 'Rater,score\n"A\n""B""",3\nC\n')
    assert [(row.line, row.cells) for row in read_table(file, ["rater"], ["Score"])] == [
        (2, {"rater": 'A\n"B"', "Score": "3"}),
        (4, {"rater": "C", "Score": ""}),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n", "is empty"),
        ("a.jpg,A dog\n", "line 1: .*no line names the columns image and caption"),
        ("image,caption,Caption\n", "line 1: more than one column is named caption"),
        ("image,caption\na.jpg,A dog, running\n", "line 2: .*more cells"),
        ("image,caption,\na.jpg,A dog, running\n", "line 2: .*more cells"),
        ("image,caption,notes\na.jpg,A cat,\nb.jpg,A dog, running,\n", "line 3: .*more cells"),
        ('image,caption\na.jpg,"A dog\nb.jpg,A cat\n', "line 2: a quoted cell"),
        ('image,caption\na.jpg,"Stop" sign\n', "line 2: a quoted cell"),
        ("image,caption\na.jpg,Café\n".encode("cp1252"), "line 2: .*Save it as UTF-8"),
    ],
)
def test_what_is_ambiguous_is_named_with_its_line(write, content, cause):
    with pytest.raises(QacapError, match=cause):
        read_table(write("t.csv", content), COLUMNS)


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(write):
    rows = [["My captions"], [], [None, " Image", "CAPTION"], [], [None, 17.0, "Café "], [0, "b"]]
    file = write("t.XLSX", workbook(Notes=[["Read me"]], Data=rows))
    assert [(row.line, row.cells) for row in read_table(file, COLUMNS)] == [
        (5, {"image": "17", "caption": "Café"}),
        (6, {"image": "b", "caption": ""}),
    ]


def test_json_lines_are_rows(write):
    text = '\ufeff{"Image": 17, "caption": "A\u2028B", "refs": ["C", "D"]}\r\n\r\n{"image": "b"}'
    assert [(r.line, r.cells) for r in read_table(write("t.jsonl", text), COLUMNS, ["refs"])] == [
        (1, {"image": "17", "caption": "A\u2028B", "refs": "C\nD"}),
        (3, {"image": "b", "caption": "", "refs": ""}),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.xlsx", "image,caption\n", "not an Excel workbook"),
        ("t.xlsx", workbook(One=[COLUMNS], Two=[COLUMNS]), "sheets One and Two"),
        ("t.xlsx", workbook(One=[["a.jpg", "A dog"]]), "no row that names"),
        ("t.xls", "", "Save it as xlsx"),
        ("t.jsonl", '{"image": "a", "caption": "b"}\n{"image": ', "line 2: this is not a JSON obj"),
        ("t.jsonl", '[{"image": "a", "caption": "b"}]', "line 1: .*one whole object a line"),
        ("t.jsonl", '{"image": "a", "caption": "\\ud83d"}', "line 1: "),
        ("t.jsonl", '{"image": "a", "caption": "b", "Caption": "c"}', "line 1: two keys"),
        ("t.jsonl", '{"image": "a", "text": "b"}', "no line with the key caption"),
    ],
    ids=range(9),
)
def test_a_faulty_workbook_or_json_line_is_named(write, name, content, cause):
    with pytest.raises(QacapError, match=cause):
        read_table(write(name, content), COLUMNS)
