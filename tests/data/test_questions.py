import json
from datetime import date
from pathlib import Path

import openpyxl
import pytest

from qacap.data import read_answered_questions, read_questions
from qacap.data.photo_names import photos_under
from qacap.data.questions import read_listed_questions
from qacap.errors import QacapError

ENTRY = {"image": "a.jpg", "question": " What  is this? "}
ANSWERS = {"answers": [{"answer": "soup", "answer_confidence": "yes"}], "answer_type": "other"}


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def saved(name, content=""):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return Path(name)

    return saved


@pytest.mark.parametrize("place", ["questions", "Annotations", "."])
def test_vizwiz_is_read_wherever_it_was_unpacked_and_beside_its_captions(save, place, caplog):
    save("annotations/val.json", {"images": [{"id": 1}]})
    save(f"{place}/val.json", [ENTRY | ANSWERS, {"image": "b.jpg", "question": "?"}])
    save(f"{place}/test.json", [ENTRY])
    (photo,) = read_questions(Path(), "dev")
    assert (photo.path, photo.question) == (Path("val/a.jpg"), "What is this?")
    assert (photo.captions, photo.answer_type) == (("soup",), "other")
    assert "b.jpg is left out. The question is empty" in caplog.text
    assert read_questions(Path(), "test")[0].captions == ()
    with pytest.raises(QacapError, match="does not publish the answers"):
        read_answered_questions(Path(), "test")
    with pytest.raises(QacapError, match="no questions in its train split"):
        read_questions(Path(), "train")


def test_a_table_has_a_row_for_each_answer(save):
    rows = "a;How many?;None;val\nA.jpg;how many ?;0;val\na;Colour?;['red', 'pink'];val\n"
    save("a.jpg")
    save("questions.csv", f"Image;Question;Answer;Split\n{rows}b.jpg;Colour?;blue;train\n")
    assert [(p.path.name, p.question, p.captions) for p in read_questions(Path(), "dev")] == [
        ("a.jpg", "How many?", ("None", "0")),
        ("a.jpg", "Colour?", ("red", "pink")),
    ]
    save("questions.csv", f"image;question;answer;split\n{rows}a;Size?;big;test\n")
    with pytest.raises(QacapError, match="line 5: a is in test here, but in dev above"):
        read_questions(Path(), "dev")


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Answer 1;Answer 2;answer_3", "it's red;pink;"),
        ("answers", """"[""it's red""\n 'pink']\""""),  # a NumPy array, saved by pandas
        (
            "answers",
            """[{'answer': "it's red", 'answer_confidence': 'yes'} """
            "{'answer': 'pink', 'answer_confidence': 'no'}]",
        ),
    ],
)
def test_a_row_may_have_all_the_answers(save, header, cells):
    save("Questions.CSV", f"image;question;split;{header}\na.jpg;Colour?;dev;{cells}\n")
    assert [photo.captions for photo in read_questions(Path(), "dev")] == [("it's red", "pink")]


def test_a_typed_workbook_keeps_its_dates_numbers_and_types(save):
    book = openpyxl.Workbook()
    for row in (
        ["image", "question", "answer", "answer type", "split"],
        ["a.jpg", "Use by?", date(2024, 3, 4), "NA", "dev"],
        ["a.jpg", "Is it 1.5 mg?", "yes", None, "dev"],
        ["a.jpg", "is it 1.5mg", "no", "Yes/No", "dev"],
        ["a.jpg", "Is it 15 mg?", "unanswerable", "Unanswerable", "dev"],
    ):
        book.active.append(row)
    book.save("questions.xlsx")
    assert [(photo.captions, photo.answer_type) for photo in read_questions(Path(), "dev")] == [
        (("2024-03-04",), None),
        (("yes", "no"), "yes/no"),
        (("unanswerable",), "unanswerable"),
    ]
    save("questions.csv", "image,question\n")
    with pytest.raises(QacapError, match=r"Both questions\.csv and questions\.xlsx"):
        read_questions(Path(), "dev")


def test_a_users_questions_find_only_the_photos_that_they_name(save):
    for name in ("day1/a.jpg", "day1/b.jpg", "day2/a.jpg"):
        save(name)
    rows = "day1\\A.JPG,One?\nday2/a.jpg,Two?\nb,Three?\nc.jpg,Four?\n,Five?\nb,NA\n"
    file, folder = save("q.csv", f"file name,question\n{rows}"), Path("day1")
    found = [
        str(each.photo) for each in read_listed_questions(file, photos_under(folder), [folder])
    ]
    assert found[:2] == [str(folder / "a.jpg"), str(folder / "b.jpg")]
    causes = ["line 5: There is no such photo", "line 6: the image is", "line 7: The question is"]
    assert all(cause in text for cause, text in zip(causes, found[2:], strict=True))
