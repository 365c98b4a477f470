"""How a system fails, down to the photo and the word, with captions that come from files."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import qacap
from qacap.cli import main
from qacap.evaluation.photo_match import photo_match, split_sentences
from qacap.evaluation.results import read_results
from qacap.evaluation.rows import read_rows
from qacap.evidence.gathering import embed_view
from qacap.models.cache import View

QUICK = ("confidence", "match", "reading")
RIGHT = {
    "Cat": "A brown cat looks up.",
    "Coffee": "A red cup of coffee.",
    "Astronaut": "A woman smiles.",
    "Rocket": "A rocket at night.",
    "Coins": "Rows of old coins.",
    "Blank": "",
}
EXTRA = "A knife and a bottle of aspirin labelled 500 mg lie beside it."


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch, captioned_folder):
    """The small data set, with a photo that people gave up on and a test split with no captions."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(captioned_folder, "mini")
    shutil.copy("mini/val/Coins.png", "mini/val/Blank.png")
    val = json.loads(Path("mini/annotations/val.json").read_text())
    val["images"].append({"id": "Blank", "file_name": "Blank.png"})
    val["annotations"] += [{"image_id": "Blank", "caption": "Too poor.", "is_precanned": True}] * 5
    Path("mini/annotations/val.json").write_text(json.dumps(val))
    shutil.copytree("mini/val", "mini/test")
    listed = [{"id": 100 + at, "file_name": f"{name}.png"} for at, name in enumerate(RIGHT)]
    Path("mini/annotations/test.json").write_text(json.dumps({"images": listed}))
    write("right.csv", RIGHT)
    write("wordy.csv", {name: f"{text} {EXTRA}" for name, text in RIGHT.items()})


def write(file, captions):
    rows = [f"{name}.png,{text}" for name, text in captions.items()]
    Path(file).write_text("\n".join(["image,caption", *rows]))


def run(line, status=0):
    quick = [word for part in QUICK for word in ("--without", part)]
    result = CliRunner().invoke(main, ["evaluate", *line.split(), *quick], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def figures(rows, **wanted):
    table = pd.DataFrame(rows.scores)
    for column, value in ({"kind": "score", "group": "all"} | wanted).items():
        table = table[table[column] == value]
    return dict(zip(table.score, table.value, strict=True))


def test_an_added_invention_is_counted_marked_and_warned_of():
    rows = qacap.evaluate(
        {"right": "file:right.csv", "wordy": "file:wordy.csv"}, "mini", without=QUICK
    )
    for system, rate in [("right", 0), ("wordy", 100)]:
        found = figures(rows, system=system)
        assert (found["invented_objects"], found["invented_names"]) == (rate, rate)
    cat = pd.DataFrame(rows).set_index(["image", "system"]).loc["val/Cat.png", "wordy"]
    marked = [(cat.caption.split()[at], kind) for at, kind in cat.marks]
    assert marked == [
        ("knife", "object"),
        ("bottle", "object"),
        ("aspirin", "name"),
        ("500", "number"),
    ]
    (warning,) = rows.warnings
    assert "captions of wordy are far longer" in warning

    given_up = "people could not caption"
    assert figures(rows, system="right", group=given_up)["declines"] == 100
    assert figures(rows, system="wordy", group=given_up)["invents"] == 100


def test_the_loss_to_noise_is_the_clean_score_minus_the_noisy_one():
    def by_brightness(photo):
        return "A brown cat." if photo.convert("L").resize((1, 1)).getpixel((0, 0)) > 90 else ""

    rows = qacap.evaluate(by_brightness, "mini", noise=["none", "dark"], severity=1, without=QUICK)
    clean, noisy = (figures(rows, noise=kind)["cider"] for kind in ("none", "dark"))
    assert clean > noisy
    assert figures(rows, kind="loss")["cider"] == pytest.approx(clean - noisy, abs=0.002)


def test_a_plain_folder_is_scored_without_references_even_with_the_captions_inside():
    shutil.copy("right.csv", "mini/val")
    models = {"right": "file:mini/val/right.csv", "dog": lambda photo: "A dog runs on the beach."}
    rows = qacap.evaluate(models, "mini/val", without=["confidence", "reading"], output="out")
    right, dog = (figures(rows, system=name) for name in models)
    assert "cider" not in right
    assert right["photo_match"] > dog["photo_match"] + 5
    assert read_results(Path("out"))[0].headline == "photo_match"


def test_an_unrelated_sentence_lowers_the_photo_match_wherever_it_stands():
    cat = embed_view(View(Path("mini/val/Cat.png")))
    assert photo_match(f"{RIGHT['Cat']} {EXTRA}", cat) < photo_match(RIGHT["Cat"], cat) - 3
    assert photo_match("", cat) is None
    text = f"Dr. Pepper, 2.5 oz. in all. {'word ' * 50}"
    assert [len(each.split()) for each in split_sentences(text)] == [28, 28]
    assert list(split_sentences("Dr. Pepper is here. It is cold!")) == [
        "Dr. Pepper is here.",
        "It is cold!",
    ]


def test_what_evaluate_writes_is_itself_a_file_of_captions():
    first = json.loads(
        run(
            "--model a=file:right.csv --model b=file:wordy.csv --data mini --output out --json"
        ).stdout
    )
    (file,) = Path("out").glob("*.json")
    assert len(read_rows(file.with_suffix(".rows.jsonl"))) == 12
    assert read_results(Path("out"))[0].photo_folder == "../mini"
    assert (
        json.loads(run(f"--model file:{file} --data mini --json").stdout)["slices"]
        == first["slices"]
    )


@pytest.mark.parametrize(("split", "first_id"), [("", 100), ("--split val", "Cat")])
def test_a_submission_has_every_photo_of_the_split(split, first_id):
    run(f"--model file:right.csv --data mini {split} --submission to/send.json")
    entries = json.loads(Path("to/send.json").read_text())
    assert sorted(each["caption"] for each in entries) == sorted(RIGHT.values())
    assert {"image_id": first_id, "caption": RIGHT["Cat"]} in entries


def test_a_photo_that_the_file_lacks_counts_as_no_answer():
    write("few.csv", {"Cat": "A cat."})
    result = run("--model file:few.csv --data mini --json")
    assert "no caption for 5 of the 6 photos" in result.stderr
    assert (
        json.loads(result.stdout)["slices"][0]["scores"]["file:few.csv"]["no_answer"]["value"] == 80
    )
    for option, coverage in [("", " 20.0%"), ("--full", "covers 20.0%")]:
        lines = run(f"--model file:few.csv --data mini {option}").stdout.splitlines()
        assert coverage in next(line for line in lines if "few.csv" in line)


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("--data mini --submission s.json --limit 2", 2, "every photo of a split"),
        ("--data mini --noise none --noise dark", 2, "no noise column"),
        ("--data mini/val --split test", 2, "no splits"),
        ("--data mini --model file:other.csv", 1, "for other photos"),
    ],
)
def test_a_call_that_would_mislead_is_refused(line, status, cause):
    write("other.csv", {"Dog": "A dog."})
    assert cause in run(f"--model file:right.csv {line}", status).stderr


def test_the_summary_fits_one_screen_with_long_names_and_many_noises():
    Path("mine.py").write_text("def cat(photo): return 'A cat.'\ndef cup(photo): return 'A cup.'")
    models = f"--model {'long' * 30}=py:mine.py:cat --model py:mine.py:cup"
    noises = " ".join(f"--noise {kind}" for kind in ("none", "dark", "flip", "crop", "bright"))
    lines = run(f"{models} --data mini {noises}").stdout.splitlines()
    assert (len(lines) <= 24, max(map(len, lines)) <= 100) == (True, True)
    assert "more noise(s)" in "".join(lines)


def test_the_text_in_a_photo_supports_a_name_and_a_number_but_not_another_dose(photos):
    Path("packs").mkdir()
    photos["Medicine"].save("packs/box.png")
    Path("packs/labels.csv").write_text("file,shelf\nbox.png,3")
    models = {
        dose: lambda _, dose=dose: f"A box of Paracetamol, {dose} mg." for dose in ("500", "50")
    }
    rows = qacap.evaluate(models, "packs", without=["confidence", "match"])
    assert [row["invented_names"] for row in rows] == [[], ["50"]]
