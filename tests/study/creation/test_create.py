import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

import qacap
from qacap.cli import main
from qacap.database.sqlite_file import SqliteFile
from qacap.evaluation.photo_set import PhotoSet
from qacap.photos.opening import photo_hash
from qacap.study.creation.example import find_study_or_example
from qacap.study.design import NO_ANSWER
from qacap.study.rating.session import RaterSession
from qacap.study.snapshot import read_picture, read_records
from tests.support.raters import first_choices, rate_all

HEADER = "image,system,caption\n"
TABLE = HEADER + "a.jpg,x,A cat\na.jpg,y,A dog\n"
DATABASE = Path("annotations/judgements.db")


@pytest.fixture(autouse=True)
def _in_a_folder_of_photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos/more").mkdir(parents=True)
    for name in ("a.jpg", "more/Cafe\u0301.png"):
        Image.effect_noise((40, 30), 60).save(f"photos/{name}")


def run(*arguments):
    result = CliRunner().invoke(main, ["study", *map(str, arguments)], catch_exceptions=False)
    return result.exit_code, result.output


def create(table, *more, name="s", images="photos", file="t.csv"):
    Path(file).write_text(table, encoding="utf-8")
    return run("create", name, "--images", images, "--captions", file, *more)


def records():
    return read_records(SqliteFile(DATABASE), "s")


def test_a_table_is_frozen_with_its_optional_columns():
    status, output = create(
        "Our captions\n\nImage;System;Caption;Noise;Confidence;Context;Reference;reference_2\n"
        "a.jpg;x;A cat;;0,62;Pets;One cat.;A tabby.\n"
        "photos\\A.JPG;y;A dog;clean;62%;;;\n"
        "café;x;Tea;Dark;;;;\ncafé;y;tea.;dark;;;;\n",
        *("--seed", 4, "--severity", 0.5),
    )
    assert status == 0
    assert "/study/s" in output
    frozen = records()
    assert [(each.file, each.context, each.references) for each in frozen.photos] == [
        ("a.jpg", "Pets", ("One cat.", "A tabby.")),
        ("more/Cafe\u0301.png", "", ()),
    ]
    assert [each.confidence for each in frozen.captions] == [0.62, 0.62, None, None]
    assert [each.identical for each in frozen.items] == [False, True]
    dark = qacap.add_noise("photos/more/Cafe\u0301.png", "dark", severity=0.5, seed=4)
    assert (frozen.views[1].condition, frozen.views[1].hash) == ("dark", photo_hash(dark))


def test_raters_get_an_upright_photo_with_no_metadata():
    exif = Image.Exif()
    exif[0x0112], exif.get_ifd(0x8825)[2] = 6, (51, 30, 0)
    Image.new("RGB", (2592, 1000)).save("photos/a.jpg", exif=exif)
    create(TABLE)
    shown = Image.open(io.BytesIO(read_picture(SqliteFile(DATABASE), records().views[0])))
    assert (shown.size, dict(shown.getexif())) == ((500, 1296), {})


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE + "b.jpg,x,A\nc.jpg,x,A\n", "line 4: there is no photo b.jpg in photos.\nt.csv, l"),
        (TABLE + "\nA.jpg,x,A cat\n", "line 5: x already has a caption of a.jpg on line 2"),
        (TABLE + "café.png,x,Tea\n", "line 4: no other system"),
        (TABLE + "café.png,,Tea\n", "line 4: the system is empty"),
        (TABLE + "../outside.jpg,x,A\n", "line 4: there is no photo"),
        (TABLE + "empty.jpg,x,A\nempty.jpg,y,B\n", "line 4: empty.jpg: The file is empty"),
        ("image,system,caption,confidence\na.jpg,x,A,62\n", "line 2: the confidence"),
        ("image,system,caption,noise\na.jpg,x,A,sleet\n", "line 2: unknown noise 'sleet'"),
        (HEADER + "a.jpg,x,A cat\n", "one system"),
        (HEADER, "no captions"),
    ],
)
def test_a_fault_is_named_with_its_line_before_anything_is_written(table, cause):
    Path("photos/empty.jpg").touch()
    Image.new("RGB", (4, 4)).save("outside.jpg")
    status, output = create(table)
    assert status == 1
    assert cause in output
    assert not DATABASE.parent.exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("s", "models, a table of captions, or both"),
        ("s --captions t.csv --completion-code a/b", "a code has up to 40 letters"),
        ("s --captions t.csv --completion-code A --no-consent-code A", "must differ"),
        ("s --model aoanet", "two or more"),
        ("s --model aoanet --model aoanet", "each model once"),
        ("s --model aoanet --model nonesuch", "Unknown model"),
        ("s --captions t.csv --protocol nonesuch", "Unknown protocol"),
        ("s --captions t.csv --raters-per-item 0", "raters per item must be at least 1"),
        ("a/b --captions t.csv", "goes in its link"),
    ],
)
def test_a_wrong_call_has_status_2(arguments, cause):
    status, output = run("create", *arguments.split(), "--images", "photos")
    assert status == 2
    assert cause in output


def test_a_study_is_never_overwritten_and_the_same_input_has_the_same_fingerprint():
    create(TABLE)
    status, output = create(TABLE.replace("cat", "cow"), name="S")
    assert (status, records().captions[0].text) == (1, "A cat")
    assert "already a study" in output
    create(TABLE, name="again")
    create(TABLE.replace("cat", "cow"), name="other")
    again, other = (read_records(SqliteFile(DATABASE), name).study for name in ("again", "other"))
    assert records().study.fingerprint == again.fingerprint != other.fingerprint


def test_references_come_from_a_data_set_but_never_from_the_studys_own_table(data_folder):
    create(TABLE, file="photos/captions.csv")
    assert records().photos[0].references == ()
    DATABASE.unlink()
    create(TABLE.replace("a.jpg", "Cat.jpg"), images=data_folder / "train")
    assert records().photos[0].references == ("Tibbles waits for supper.",)


def test_a_sample_has_the_photos_that_an_evaluation_with_that_limit_scores():
    names = [f"{number}.jpg" for number in range(12)]
    for name in names:
        Image.effect_noise((40, 30), 60).save(f"photos/more/{name}")
    table = HEADER + "".join(f"{name},x,A cat\n{name},y,A dog\n" for name in names)
    create(table, "--limit", 4, images="photos/more")
    Path("photos/more/Cafe\u0301.png").unlink()
    scored = PhotoSet(Path("photos/more"), "all", ()).read(4, 0, every_photo=False)
    assert {each.file for each in records().photos} == {each.path.name for each in scored}


def test_models_caption_each_condition_as_the_caption_command_does():
    Path("contexts.csv").write_text("image,context\na.jpg,Pets\ncafé,Pets", encoding="utf-8")
    options = ["--model", "aoanet", "--model", "aoanet-dualnet", "--noise", "flip"]
    run("create", "s", "--images", "photos", "--limit", 1, "--contexts", "contexts.csv", *options)
    frozen = records()
    (photo,) = frozen.photos
    printed = CliRunner().invoke(main, ["caption", f"photos/{photo.file}", "--json", *options])
    lines = map(json.loads, printed.stdout.splitlines())
    assert (photo.context, [view.condition for view in frozen.views]) == ("Pets", ["none", "flip"])
    # The study's two views are one batch, whose sums are rounded in another order.
    assert [(each.system, each.text, each.confidence) for each in frozen.captions[2:]] == [
        (line["model"], line["text"], pytest.approx(line["confidence"], abs=1e-6)) for line in lines
    ]
    assert None not in [each.photo_match for each in frozen.captions]
    assert len({system.fingerprint for system in frozen.systems} - {None}) == 2


def test_a_study_of_ready_made_captions_needs_neither_torch_nor_gradio():
    Path("t.csv").write_text(TABLE)
    Path("u.csv").write_text("image,caption\na.jpg,A cow")
    script = """import sys, qacap.cli, qacap.ui.pages.rating.page
call = "study create s --images photos --captions t.csv --model z=file:u.csv"
qacap.cli.main(call.split(), standalone_mode=False)
sys.exit(bool({"torch", "gradio"} & set(sys.modules)))"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
    assert [each.name for each in records().systems] == ["x", "y", "z"]


def test_the_erase_command_names_what_it_cannot_find():
    said = run("erase", "s", "--rater", "ann")[1]
    assert ("no database" in said, "QACAP_STORAGE" in said) == (True, True)
    create(TABLE)
    RaterSession(SqliteFile(DATABASE), records().study, "ann").join("sighted")
    assert "This database has: s" in run("erase", "t", "--rater", "ann")[1]
    assert [run("erase", "s", "--rater", "ann")[0] for _ in range(2)] == [0, 1]
    assert records().raters == []


def test_the_example_is_made_once_from_the_files_in_annotations(database):
    study = find_study_or_example(database, "example")
    assert find_study_or_example(database, "example") == study
    folder = Path(__file__).parents[3] / "annotations" / "example"
    frozen = read_records(database, "example")
    assert {each.file for each in frozen.photos} == {each.name for each in folder.glob("photos/*")}
    assert [system.name for system in frozen.systems] == ["baseline", "dualnet"]
    assert study.most_items >= 5


def test_an_item_carries_a_question_and_its_answer_and_a_system_may_say_nothing(caplog):
    table = "image,system,caption,question,answer\na.jpg,x,Soup,What is it?,Beans\na.jpg,y,,,\n"
    assert create(table, "--protocol", "failures")[0] == 0
    assert "An empty caption counts as no answer: t.csv, line 3." in caplog.text
    assert "no table names are left out: more/Cafe\u0301.png" in caplog.text
    tasks = rate_all(SqliteFile(DATABASE), records().study, "ann", first_choices)[:2]
    assert {(*task.given.values(),) for task in tasks} == {("What is it?", "Beans")}
    assert {task.captions[0]: len(task.fields) for task in tasks} == {"Soup.": 3, NO_ANSWER: 2}
    assert "In 1 of 2 cases a system gave no answer" in " ".join(run("report", "s")[1].split())


def test_models_and_several_tables_make_one_study():
    Path("v.csv").write_text("image,caption\na.jpg,A hat\n")
    Path("u.csv").write_text(HEADER + "a.jpg,z,A cow\n")
    more = ("--captions", "u.csv", "--model", "file:v.csv")
    assert "in another table too" in create(HEADER + "a.jpg,z,A cat\n", *more)[1]
    assert create(HEADER + "a.jpg,x,A cat\n", *more)[0] == 0
    assert [each.text for each in records().captions] == ["A cat", "A cow", "A hat"]
    assert len(records().items) == 3


def test_a_system_is_one_across_tables_however_each_spells_it():
    Path("u.csv").write_text(HEADER + "café,Model  A.,Tea\ncafé,7,Milk\n", encoding="utf-8")
    table = HEADER + "a.jpg,model a,A cat\na.jpg,007,A dog\n"
    assert create(table, "--captions", "u.csv")[0] == 0
    assert [each.name for each in records().systems] == ["model a", "007"]


def test_a_file_model_is_left_out_where_it_has_no_caption(caplog):
    Path("t.csv").write_text(TABLE + "café.png,x,Tea\n", encoding="utf-8")
    assert run("create", "s", "--images", "photos", "--model", "file:t.csv")[0] == 0
    assert "y is not rated where its file has no caption: more/" in caplog.text
    assert [(each.system, each.text) for each in records().captions] == [
        ("x", "A cat"),
        ("y", "A dog"),
    ]


def test_a_file_model_is_held_to_the_limit_of_a_table():
    Path("t.csv").write_text(TABLE.replace("A dog", "A dog " * 1000))
    status, output = run("create", "s", "--images", "photos", "--model", "file:t.csv")
    assert (status, "a.jpg in t.csv is over the limit of 5,000" in output) == (1, True)


def test_more_photos_may_spell_the_studys_systems_in_another_way():
    create(TABLE)
    Path("more.csv").write_text(HEADER + "café,Y,Tea\ncafé,X,Milk\n", encoding="utf-8")
    assert run("extend", "s", "--images", "photos", "--captions", "more.csv")[0] == 0
    assert [(each.system, each.text) for each in records().captions[2:]] == [
        ("x", "Milk"),
        ("y", "Tea"),
    ]


def test_more_photos_get_the_studys_own_noises_and_order_of_systems():
    def under_both(rows):
        lines = (f"{noise},{row}" for noise in ("", "dark") for row in rows.splitlines())
        return f"noise,{HEADER}" + "\n".join(lines)

    first = TABLE.removeprefix(HEADER)
    assert "no captions that were written under dark" in create(TABLE, "--noise", "dark")[1]
    create(under_both(first), "--noise", "dark", "--raters-per-item", 1)
    before = records().study
    rate_all(SqliteFile(DATABASE), before, "ann")

    def extend(rows):
        Path("more.csv").write_text(under_both(first + rows), encoding="utf-8")
        return run("extend", "s", "--images", "photos", "--captions", "more.csv")

    assert "already has a photo of each" in extend("")[1]
    assert "own systems, x and y" in extend("café,y,Tea\ncafé,z,Milk\n")[1]
    assert extend("café,y,Tea\ncafé,x,Milk\n")[0] == 0
    after = records()
    assert [(item.view.condition, item.a.text) for item in after.items[2:]] == [
        ("none", "Milk"),
        ("dark", "Milk"),
    ]
    assert (after.study.most_items, after.study.fingerprint != before.fingerprint) == (2, True)
    assert sorted(RaterSession(SqliteFile(DATABASE), before, "ann").resume().captions) == [
        "Milk.",
        "Tea.",
    ]


@pytest.mark.parametrize("source", ["--captions t.csv", "--model x=file:x.csv"])
def test_a_split_warns_only_of_its_own_photos(source):
    for name in "bc":
        Image.effect_noise((40, 30), 60).save(f"photos/{name}.jpg")
    splits = "image,caption,split\na.jpg,A cat,test\nb.jpg,A dog,test\nc.jpg,A cow,train\n"
    Path("photos/captions.csv").write_text(splits)
    Path("t.csv").write_text(TABLE)
    Path("x.csv").write_text("image,caption\na.jpg,A cat\n")
    status, output = run(*f"create s --images photos --split test --protocol harm {source}".split())
    assert status == 0
    assert "b.jpg" in output
    assert "c.jpg" not in output
