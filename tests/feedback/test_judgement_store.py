import io
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from PIL import Image
from sqlite_utils import Database

from qacap import Caption, QacapError
from qacap.compare import CaptionComparison, ModelCaption
from qacap.database.sqlite_file import SqliteFile
from qacap.feedback.judgement import (
    Feedback,
    JudgedCaptions,
    Judgement,
    JudgementStore,
    save_feedback,
    without_print,
)
from qacap.photos.noise import Distortion, Noise
from qacap.photos.opening import photo_hash
from qacap.reading import Barcode, PhotoReading, TextLine

PHOTO = Image.effect_noise((16, 16), 50).convert("RGB")


def item(view="blurred", second_model="hash-b"):
    answers = (
        ModelCaption("baseline", "hash-a", Caption("A bottle of seasoning.", 0.6)),
        ModelCaption("dualnet", second_model, Caption("A bottle of pills.")),
    )
    noise = Noise("random", 0.5, 7), Distortion("dark", 0.5, 0, 0)
    return JudgedCaptions(photo_hash(PHOTO), *noise, CaptionComparison(view, answers))


def says(preference, rater="ann", **more):
    return Judgement(rater=rater, preference=preference, **more)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new" / "judgements.db"


def rows(path, table):
    with Database(path) as db:
        return list(db[table].rows)


def test_a_judgement_is_stored_whole_and_text_stays_text(path):
    note = "'); drop table judgements; -- :rater [x]"
    JudgementStore(SqliteFile(path)).save(
        item(), says("b", harmful_a=True, note=note, corrected_caption="007")
    )
    JudgementStore(SqliteFile(path))
    (row,) = rows(path, "judgements")
    assert row.pop("saved_at").endswith("+00:00")
    assert row.pop("rater") != "ann"
    assert row == {
        "photo_hash": photo_hash(PHOTO),
        "photo_kept": 0,
        "view_hash": "blurred",
        "noise_requested": "random",
        "noise": "dark",
        "severity": 0.5,
        "seed": 7,
        "context": "",
        "model_a": "baseline",
        "model_a_hash": "hash-a",
        "caption_a": "A bottle of seasoning.",
        "confidence_a": 0.6,
        "model_b": "dualnet",
        "model_b_hash": "hash-b",
        "caption_b": "A bottle of pills.",
        "confidence_b": None,
        "preference": "b",
        "harmful_a": 1,
        "harmful_b": 0,
        "corrected_caption": "007",
        "note": note,
        "masked_a": "A bottle of seasoning.",
        "masked_b": "A bottle of pills.",
        **dict.fromkeys(("question", "masked_question", "question_key"), ""),
    }
    assert rows(path, "photos") == []


def test_only_the_same_raters_answer_to_the_same_item_is_replaced(path):
    store = JudgementStore(SqliteFile(path))
    assert not store.save(item(), says("a")).replaced
    assert not store.save(item(), says("b", rater="bob")).replaced
    assert not store.save(item(view="tilted"), says("tie")).replaced
    assert not store.save(item(second_model="retrained"), says("a")).replaced
    saved = store.save(item(), says("b"))
    assert (saved.replaced, saved.tally) == (True, {"b": 2, "tie": 1})


def test_two_noises_are_judged_apart_but_not_two_settings_that_give_the_same_pixels(path):
    store = JudgementStore(SqliteFile(path))
    noises = [None, Noise("dark", 0), Noise("bright", 0), Noise("flip", 0)]
    items = [
        replace(item(), noise=noise, distortion=noise and noise.draw(PHOTO))
        for noise in [*noises, Noise("flip", 1), Noise("flip", 0, 1)]
    ]
    assert [store.save(each, says("a")).replaced for each in items] == [False] * 4 + [True] * 2


def test_a_rater_is_told_why_a_photo_is_kept_and_can_take_it_back(path):
    store = JudgementStore(SqliteFile(path))
    assert store.save(item(), says("a"), PHOTO).photo_kept_for == "this judgement"
    assert store.save(item(view="tilted"), says("a")).photo_kept_for == "this rater"
    assert store.save(item(), says("a", rater="bob")).photo_kept_for == "another rater"
    store.save(item(), says("a", rater="bob"), PHOTO)
    (kept,) = rows(path, "photos")
    assert [store.withdraw_photos(name) for name in ("ann", "bob")] == [(0, 1), (1, 0)]
    assert store.withdraw_photos("bob") == (0, 0)
    assert kept["png"][100:200] not in path.read_bytes()
    assert [row["photo_kept"] for row in rows(path, "judgements")] == [0, 0, 0]


def test_a_photo_stays_only_while_someone_consents(path):
    store = JudgementStore(SqliteFile(path))
    store.save(item(), says("a"), PHOTO)
    store.save(item(), says("a", rater="bob"))
    (kept,) = rows(path, "photos")
    assert photo_hash(Image.open(io.BytesIO(kept["png"]))) == kept["hash"]
    assert kept["png"] in path.read_bytes()
    store.save(item(), says("a"))
    assert rows(path, "photos") == []
    assert kept["png"][100:200] not in path.read_bytes()


PRESCRIPTION = PhotoReading(
    (
        TextLine("MRS ROSEBAKER", 0.9),
        TextLine("Sertra1ine 50mg", 0.9),
        TextLine("for the eye", 0.9),
    ),
    (Barcode("QR Code", "hillside.example/7"),),
)


@pytest.mark.parametrize(
    ("said", "stored"),
    [
        ("A box of tablets on the table.", "A box of tablets on the table."),
        (
            "a box of sertraline for rose baker, with eye drops",
            "a box of […] for […] with […] drops",
        ),
        ("A bag from the hillside chemist.", "A bag from the […] chemist."),
        ("A note to Jan Novak about 20 tablets.", "A note to […] about […] tablets."),
        ('A card that says "get well soon" on it.', "A card that says […] on it."),
    ],
)
def test_print_is_masked_however_it_was_read_or_written(said, stored):
    assert without_print(said, Caption(said, reading=PRESCRIPTION)) == stored


def test_a_name_from_the_stored_context_is_not_print():
    said = "A photo of Eileen Collins with Tom."
    assert (
        without_print(said, Caption(said), "Eileen Collins") == "A photo of Eileen Collins with […]"
    )


def test_an_answer_does_not_give_away_a_name_in_its_question():
    answer = Caption("rose baker's dog", question="Is it Rose Baker's dog or mine?")
    assert without_print(answer.text, answer) == "[…] dog"


def test_print_is_stored_only_while_its_rater_agrees_to_keep_the_photo(path):
    told = Caption("A box for Rose Baker.", 0.5, reading=PRESCRIPTION, verdict="hedge")
    answer = ModelCaption("dualnet", "hash", replace(told, message="It says: “MRS ROSE BAKER”."))
    judged = replace(item(), comparison=CaptionComparison("view", (answer, answer)))
    store = JudgementStore(database := SqliteFile(path))

    def is_in_the_file():
        return any(b"baker" in file.read_bytes().lower() for file in path.parent.iterdir())

    save_feedback(database, "showing", "hash", answer, Feedback(helped="yes"))
    store.save(judged, says("a"))
    assert not is_in_the_file()
    for take_back in (lambda: store.save(judged, says("b")), lambda: store.withdraw_photos("ann")):
        assert store.save(judged, says("a"), PHOTO).replaced
        assert is_in_the_file()
        take_back()
        assert not is_in_the_file()
        assert [row["caption_b"] for row in rows(path, "judgements")] == ["A box for […]"]


def test_each_question_is_an_item_whose_names_are_stored_only_with_the_photo(path):
    def asking(question):
        answer = ModelCaption("dualnet", "hash", Caption("yes", question=question))
        return replace(item(), comparison=CaptionComparison("view", (answer, answer)))

    store, dose = JudgementStore(SqliteFile(path)), asking("Is it 5 mg?")
    assert store.save(asking(""), says("b")).tally == {"b": 1}
    saved = [store.save(each, says("a")) for each in (dose, asking("Is it 50 mg?"), dose)]
    assert ([each.replaced for each in saved], saved[-1].tally) == ([False, False, True], {"a": 2})
    assert b"5 mg" not in path.read_bytes()
    assert store.save(dose, says("a"), PHOTO).replaced
    assert rows(path, "judgements")[-1]["question"] == "Is it 5 mg?"
    store.withdraw_photos("ann")
    assert [row["question"] for row in rows(path, "judgements")] == ["", *["Is it […]"] * 2]
    assert b"5 mg" not in path.read_bytes()


def test_saves_at_once_are_neither_lost_nor_doubled(path):
    store = JudgementStore(SqliteFile(path))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: store.save(item(), says("a", rater=str(n % 10))), range(40)))
    assert len(rows(path, "judgements")) == 10


def test_a_failed_change_keeps_the_earlier_answer(path):
    store = JudgementStore(SqliteFile(path))
    store.save(item(), says("a"))
    with Database(path) as db:
        db.execute(
            "create trigger t before insert on judgements begin select raise(abort, 'full'); end"
        )
    with pytest.raises(QacapError, match="full"):
        store.save(item(), says("b"))
    assert [row["preference"] for row in rows(path, "judgements")] == ["a"]


def test_files_that_are_not_ours_to_change_are_refused_untouched(tmp_path):
    newer, foreign, text = (tmp_path / name for name in ("newer", "foreign", "text"))
    SqliteFile(newer)
    sqlite3.connect(newer).execute("pragma user_version = 999").connection.close()
    sqlite3.connect(foreign).execute("create table accounts (id)").connection.close()
    text.write_text("not a database, but long enough to look like one")
    for file, cause in ((newer, "Upgrade"), (foreign, "another program"), (text, "not a database")):
        before = file.read_bytes()
        with pytest.raises(QacapError, match=cause):
            SqliteFile(file)
        assert file.read_bytes() == before
