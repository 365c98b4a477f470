import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qacap import QacapError
from qacap.data.saved_table import MAX_ROWS, MAX_TABLE_BYTES
from qacap.data.table_file import read_table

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
        ('image,"Any remarks?\n(optional)",caption\na.jpg,,"Café, open"\n', 3),
        ('"Pilot, second round\nimage|caption\na.jpg|Cafe\u0301, open\u200b\n', 3),
        ('image,caption\na.jpg,"Café, open"\n\ufeff"Image","Caption"\n', 2),
        ('Here it is:\n```csv\nimage,caption\na.jpg,"Café, open"\n```\nMore, or less, of it?', 4),
        ('image,caption\na.jpg,"\x1b[1;32mCafé, open\x1b[0m\x00"\n', 2),
        ("| image | caption |\n| --- | --- |\n| a.jpg | Café, open |\n", 3),
        ('image,caption,code\na.jpg,"Café, open","x\n```\ny\n```\n"\n', 2),
        pytest.param(f'image,caption,data\na.jpg,"Café, open",{"x" * 200_000}\n', 2, id="long"),
    ],
)
def test_a_table_as_people_save_it(write, text, line):
    (row,) = read_table(write("t.csv", text), COLUMNS, optional=["split"])
    assert (row.line, row.cells) == (line, {"image": "a.jpg", "caption": "Café, open"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("caption", ["€3", "Müller", "A dog’s “bowl”, £5"])
def test_every_encoding_that_excel_saves(write, encoding, caption):
    file = write("t.txt", f"image\tcaption\r\na.jpg\t{caption}\r\n".encode(encoding))
    assert read_table(file, COLUMNS)[0].cells["caption"] == caption


@pytest.mark.parametrize(
    ("encoding", "shown"), [("mac-roman", "'cafŽ'"), ("cp1252", "'café'"), ("utf-16", "")]
)
def test_letters_that_are_a_guess_are_shown_once(write, caplog, encoding, shown):
    file = write("t.csv", "image,caption\na.jpg,A café table".encode(encoding))
    assert read_table(file, COLUMNS) == read_table(file, COLUMNS)
    assert [shown in each and "CSV UTF-8" in each for each in caplog.messages] == [True] * bool(
        shown
    )


@pytest.mark.parametrize(
    "captions",
    [['"A dog runs', 'A pipe of 5"'], ['"Stop" on a sign', "A cat"], ['"A dog', "A cat", "A cow"]],
)
@pytest.mark.parametrize("line", ["{0}.jpg\t{1}\n", "{0}.jpg\t{1}\tx\n"])
def test_a_quote_in_a_scripts_tsv_is_text(write, captions, line):
    text = "".join(line.format(*row) for row in enumerate(captions))
    file = write("t.tsv", f"image\tcaption\tsystem\n{text}")
    assert [row.cells["caption"] for row in read_table(file, COLUMNS)] == captions


@given(
    st.lists(st.text('ab,;" \n', min_size=1).map(lambda text: f"x{text}x"), min_size=1),
    st.sampled_from(",;\t"),
)
def test_whatever_a_csv_writer_writes_comes_back(tmp_path_factory, captions, delimiter):
    file = tmp_path_factory.getbasetemp() / "written.csv"
    with file.open("w", newline="") as out:
        csv.writer(out, delimiter=delimiter).writerows([COLUMNS, *enumerate(captions)])
    read = [row.cells["caption"].split() for row in read_table(file, COLUMNS)]
    assert read == [caption.split() for caption in captions]


def test_a_spreadsheets_tsv_cell_may_hold_a_tab_and_a_line_break(write):
    file = write("t.tsv", 'image\tcaption\na.jpg\t"A\t""B""\nC"\n')
    assert read_table(file, COLUMNS)[0].cells["caption"] == 'A\t"B"\nC'


def test_notes_beside_a_spreadsheets_table_are_ignored(write):
    file = write("t.csv", "image,caption,\na.jpg,A dog,check this\nb.jpg,A cat,\n")
    assert [row.cells["caption"] for row in read_table(file, COLUMNS)] == ["A dog", "A cat"]


def test_qualtrics_further_headers_are_not_data(write):
    header, texts = ["ResponseId", *COLUMNS], ["Response ID", "Which?", "Say what you see"]
    data = ["R_1", "a.jpg", "A dog"]
    ids = '"{""ImportId"":""_recordId""}","{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"'
    export = "\n".join([",".join(header), "Nummer,Welches?,Was?", ids, ",".join(data), ""])
    for file, rows in (
        (write("t.xlsx", workbook(Sheet0=[header, texts, data])), 1),
        (write("t.csv", export), 1),
        (write("joined.csv", export * 2), 2),
    ):
        assert [row.cells["caption"] for row in read_table(file, COLUMNS)] == ["A dog"] * rows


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
        ("a.jpg,A dog\n", "no column named image or caption. .* a.jpg, A dog"),
        ("Pilot\nimage;text\n", "no column named caption. .* image, text"),
        ("image,caption\na.jpg,A\ncaption,image\nB,b.jpg\n", "line 3: .*another order"),
        ("image,caption,Caption\n", "line 1: more than one column is named caption"),
        ("image,caption\na.jpg,A dog, running\n", "line 2: .*more cells"),
        ("image,caption,\na.jpg,A dog, running\n", "line 2: .*more cells"),
        ("image,caption,notes\na.jpg,A cat,\nb.jpg,A dog, running,\n", "line 3: .*more cells"),
        ('image,caption\na.jpg,"A dog\nb.jpg,A cat\n', "line 2: a quoted cell"),
        ('image,caption\na.jpg,"Stop" sign\n', "line 2: a quoted cell"),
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
        (1, {"image": "17", "caption": "A\u2028B", "refs": '["C", "D"]'}),
        (3, {"image": "b", "caption": "", "refs": ""}),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.xlsx", "image,caption\n", "not an Excel workbook"),
        ("t.xlsx", workbook(One=[COLUMNS], Two=[COLUMNS]), "sheets One and Two"),
        ("t.xlsx", workbook(One=[["a.jpg", "A dog"]]), "no column named image or caption"),
        ("t.xls", "", "Save it as xlsx"),
        ("t.jsonl", '{"image": "a", "caption": "b"}\n{"image": ', "line 2: this is not JSON"),
        ("t.json", '[{"image": "a", "caption": "b"}, 7]', "entry 2: this is not a JSON object"),
        ("t.json", "[" * 100_000, "nested too deeply"),
        ("t.jsonl", '{"image": "a", "caption": "\\ud83d"}', "line 1: "),
        ("t.jsonl", '{"image": "a", "caption": "b", "Caption": "c"}', "line 1: two keys"),
        ("t.jsonl", '{"image": "a", "text": "b"}', "no column named caption"),
    ],
    ids=range(10),
)
def test_a_faulty_workbook_or_json_line_is_named(write, name, content, cause):
    with pytest.raises(QacapError, match=cause):
        read_table(write(name, content), COLUMNS)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: {"count": 2, "data": rows}])
def test_a_json_list_is_rows_and_a_wrapped_value_is_unwrapped(write, indent, wrap):
    rows = [
        {"image": "a", "caption": {"text": "A dog", "language": "en"}},
        {"image": "b", "caption": [{"generated_text": "A cat"}]},
    ]
    read = read_table(write("t.json", json.dumps(wrap(rows), indent=indent)), COLUMNS)
    assert [(row.place, row.cells["caption"]) for row in read] == [
        ("entry 1", "A dog"),
        ("entry 2", "A cat"),
    ]


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.xlsx"])
def test_a_huge_file_is_refused_unread(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(MAX_TABLE_BYTES + 1)
    with pytest.raises(QacapError, match="limit of 100 MB"):
        read_table(tmp_path / name, COLUMNS)


def test_too_many_rows_or_cells_are_refused(write):
    with pytest.raises(QacapError, match="limit of 2,000,000 rows"):
        read_table(write("t.csv", "image,caption\n" + "\n" * MAX_ROWS), COLUMNS)
    own_keys = [{"image": 1, "caption": 1, f"key {number}": 1} for number in range(8000)]
    with pytest.raises(QacapError, match="limit of 50,000,000 cells"):
        read_table(write("t.json", own_keys), COLUMNS)
