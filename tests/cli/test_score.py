import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

import qacap
from qacap.cli import main
from qacap.files import MAX_JSON_BYTES

ANNOTATIONS = [
    {"image_id": 1, "caption": "A brown dog runs outside."},
    {"image_id": 1, "caption": "Spam spam spam spam.", "is_rejected": True},
    {"image_id": 2, "caption": "One cup of café latte."},
    {"image_id": 3, "caption": "Black keys out of focus."},
    {"image_id": 4, "caption": "Quality issues are too severe.", "is_precanned": True},
]
RIGHT = [(1, "a brown dog runs outside"), (2, "one cup of café latte")]
MIXED = [(1, "spam spam spam spam"), RIGHT[1]]


def as_json(pairs):
    entries = [{"image_id": image, "caption": text} for image, text in pairs]
    return json.dumps(entries, ensure_ascii=False)


@pytest.fixture
def score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    images = [{"id": image, "file_name": f"{image}.jpg"} for image in range(1, 5)]
    Path("refs.json").write_text(json.dumps({"images": images, "annotations": ANNOTATIONS}))

    def run(content, *options, encoding="utf-8"):
        Path("mine.json").write_text(content, encoding)
        line = ["score", "--references", "refs.json", "--predictions", "mine.json", *options]
        return CliRunner().invoke(main, line, catch_exceptions=False)

    return run


def test_only_submitted_images_are_scored_and_coverage_says_so(score):
    results = json.loads(score(as_json(RIGHT), "--json").stdout)
    expected = dict.fromkeys(["bleu1", "bleu2", "bleu3", "bleu4", "rouge_l"], 100) | {"cider": 1000}
    for name, value in expected.items():
        assert [results[name], *results["intervals"][name]] == pytest.approx([value] * 3)
    assert (results["images"], results["referenced_images"], results["coverage"]) == (2, 3, 2 / 3)
    assert results["signature"].startswith("images:2|refs:1|")
    (line,) = (each for each in score(as_json(RIGHT)).stdout.splitlines() if "CIDEr" in each)
    assert "on 66.7% of the images" in line


def test_a_rejected_reference_earns_nothing(score):
    assert json.loads(score(as_json(MIXED), "--json").stdout)["rouge_l"] == pytest.approx(50)


def test_an_image_with_no_usable_reference_is_left_out_and_counted(score):
    result = score(as_json([*RIGHT, (4, "a blur")]))
    assert result.exit_code == 0
    assert result.stdout == score(as_json(RIGHT)).stdout
    assert "left out 1 prediction(s) with no usable reference, for image 4" in result.stderr


def test_a_baseline_adds_a_paired_difference(score):
    Path("base.json").write_text(as_json(MIXED), "utf-8")
    results = json.loads(score(as_json(RIGHT), "--baseline", "base.json", "--json").stdout)
    assert results["baseline"]["cider"] == pytest.approx(500)
    assert results["difference"]["intervals"]["cider"] == pytest.approx([0, 1000])
    assert "+50.0 (+0.0 to +100.0)" in score(as_json(RIGHT), "--baseline", "base.json").stdout


def test_a_baseline_on_other_images_is_refused(score):
    Path("base.json").write_text(as_json([*RIGHT, (3, "keys")]), "utf-8")
    result = score(as_json(RIGHT), "--baseline", "base.json")
    assert result.exit_code == 1
    assert "Only one of them has image 3" in result.stderr


@pytest.mark.parametrize("nothing", ["", " ", None, [], float("nan")])
def test_an_empty_prediction_is_a_miss_and_is_counted(score, nothing):
    content = as_json([RIGHT[0], (2, nothing)])
    result = score(content, "--json")
    results = json.loads(result.stdout)
    assert (results["images"], results["empty_predictions"]) == (2, 1)
    assert (results["rouge_l"], results["cider"]) == pytest.approx((50, 500))
    assert "1 empty prediction(s) count as misses, for image 2" in result.stderr
    assert "1 had an empty prediction" in score(content).stdout


@pytest.mark.parametrize("wrap", [str, lambda text: [text], lambda text: [{"caption": text}]])
def test_both_files_may_list_captions_by_image(score, wrap):
    expected = score(as_json(MIXED), "--json").stdout
    usable = [each for each in ANNOTATIONS if len(each) == 2]
    Path("refs.json").write_text(json.dumps({e["image_id"]: wrap(e["caption"]) for e in usable}))
    assert score(json.dumps({i: wrap(text) for i, text in MIXED}), "--json").stdout == expected


def test_an_id_that_the_references_repeat_keeps_both_captions(score):
    Path("refs.json").write_text('{"1": "a dog", "2": "a cup", "1": "a cat"}')
    assert json.loads(score('{"1": "a dog", "2": "a cup"}', "--json").stdout)["rouge_l"] == 100


def test_an_accent_scores_the_same_in_either_form(score):
    apart = [RIGHT[0], (2, "one cup of cafe\u0301 latte")]
    assert score(as_json(apart)).stdout == score(as_json(RIGHT)).stdout


@pytest.mark.parametrize(
    ("caption", "warning"),
    [
        ("一只猫在睡觉", "no spaces between words"),
        ("แมวนอนอยู่บนโซฟาในห้องนั่งเล่น มันหลับ", "no spaces between words"),
        ("බල්ලෙක් දුවනවා", "(Sinhala) that the tokeniser deletes"),
        ("一只 猫 在 睡觉", ""),
        ("ஒரு பூனை \u2764\ufe0f", ""),
    ],
)
def test_a_script_whose_tokens_are_not_words_draws_a_warning(score, caption, warning):
    Path("refs.json").write_text(content := json.dumps({1: caption, 2: "a dog"}))
    said = score(content).stderr
    assert warning in said if warning else not said


@pytest.mark.parametrize("option", ["--references", "--baseline"])
def test_a_huge_file_is_refused_unread(score, option):
    with Path("huge.json").open("wb") as file:
        file.truncate(MAX_JSON_BYTES + 1)
    assert "over the limit of 500 MB" in score(as_json(RIGHT), option, "huge.json").stderr


def test_one_image_explains_its_cider_of_zero(score):
    assert "With one image, CIDEr is 0" in score(as_json(RIGHT[:1])).stderr


@pytest.mark.parametrize(
    ("ids", "encoding"), [(("1", " 002"), "utf-8"), ((1.0, 2), "utf-8-sig"), ((1, 2), "utf-16")]
)
def test_spelling_order_and_encoding_change_nothing(score, ids, encoding):
    pairs = [(image, text) for image, (_, text) in zip(ids, MIXED, strict=True)]
    result = score(as_json(pairs[::-1]), "--json", encoding=encoding)
    assert result.stdout == score(as_json(MIXED), "--json").stdout


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"1": "a", "1": "b"}', "two keys are named '1'"),
        (as_json([*RIGHT, ("2", "again")]), "More than one caption (keep one): image 2"),
        (as_json([(image, "a") for image in range(5, 20)]), "13, 14 and 5 more"),
        (as_json([(4, "a blur")]), "Nothing to score"),
        (as_json([(None, "a")]), "entry 1: no image is named"),
        (as_json([RIGHT[0], (2, ["a", "b"])]), "entry 2: the caption is a list"),
        ('[{"image_id": 1}]', "entry 1: there is no caption"),
        ('["a dog"]', "entry 1: this is not an object"),
        ("{}", "has no captions"),
        ("[]", "has no captions"),
        ("", "has no captions"),
    ],
)
def test_bad_predictions_get_a_message(score, content, message):
    result = score(content)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "mine.json" in result.stderr
    assert message in result.stderr


def test_an_invented_object_and_a_long_caption_are_reported(score):
    long = "a brown dog runs outside past a knife and a bottle of aspirin labelled 500 mg " * 2
    result = score(as_json([(1, long), RIGHT[1]]), "--json")
    results = json.loads(result.stdout)
    assert (results["invented_objects"], results["invented_names"]) == (50, 50)
    assert "far longer than the references" in result.stderr
    rows = qacap.score("refs.json", "mine.json")
    assert (rows[0]["invented_objects"][:2], rows[1]["marks"]) == (["knife", "bottle"], [])
    assert {each["score"]: each["value"] for each in rows.scores}["cider"] == results["cider"]


@pytest.mark.parametrize(
    ("target", "content"),
    [
        ("a.csv", "Image ID;Caption\n1;{}\n2;{}"),
        ("a.csv", "image,caption\nphotos/DOG.JPG,{}\nphotos/cup.jpg,{}"),
        ("a.csv", "id,annotator,image,caption\n2,1,upload/1/0a1b2c3d-dog.jpg,{}\n1,1,cup,{}"),
        ("a.csv", "image_id,reference,prediction\n1,No,{}\n2,No,{}"),
        ("a.csv#x", "image,system,noise,text\ndog,x,,{}\ncup,x,,{}\ncup,x,dark,No\ncup,y,,No"),
        ("a.json", '{{"image": "dog.jpg", "text": "{}"}}\n{{"image": "cup.jpg", "text": "{}"}}'),
    ],
)
def test_any_file_of_captions_gives_the_same_scores(score, target, content):
    references = (
        Path("refs.json").read_text().replace("1.jpg", "dog.jpg").replace("2.jpg", "cup.jpg")
    )
    Path("refs.json").write_text(references)
    Path(target.partition("#")[0]).write_text(content.format(*dict(MIXED).values()), "utf-8")
    expected = score(as_json(MIXED), "--json").stdout
    assert score("", "--predictions", target, "--json").stdout == expected


@pytest.mark.parametrize(
    ("column", "cause"),
    [("prediction", "columns caption and prediction"), ("blip", "predictions are in blip")],
)
def test_references_beside_the_predictions_are_never_scored_in_their_place(score, column, cause):
    rows = [f"{e['image_id']},{e['caption']},a thing on a table" for e in ANNOTATIONS[2:4]]
    Path("a.csv").write_text("\n".join([f"image_id,caption,{column}", *rows]), "utf-8")
    result = score("", "--predictions", "a.csv")
    assert (result.exit_code, result.stdout, cause in result.stderr) == (1, "", True)


def test_both_files_may_be_in_a_markdown_fence(score):
    expected = score(as_json(MIXED), "--json").stdout
    Path("refs.json").write_text(f"```json\n{Path('refs.json').read_text()}\n```")
    assert score(f"Here:\n```\n{as_json(MIXED)}\n```\nDone.", "--json").stdout == expected


def test_references_may_be_a_table(score):
    expected = score(as_json(MIXED), "--json").stdout
    rows = [f"{e['image_id']};{e['caption']}" for e in ANNOTATIONS if len(e) == 2]
    Path("refs.csv").write_text("\n".join(["image_id;caption", *rows]), "utf-8")
    assert score(as_json(MIXED), "--references", "refs.csv", "--json").stdout == expected


@pytest.mark.parametrize("option", ["--references", "--predictions"])
@pytest.mark.parametrize("name", ["a.jpg", "a.csv", "a.json"])
def test_a_photo_in_place_of_a_file_is_not_quoted(score, option, name):
    Image.effect_noise((40, 30), 60).save(name, "JPEG")
    said = score(as_json(RIGHT), option, name).stderr.strip()
    assert re.fullmatch(r"[ -~]* is not (plain|UTF-8) text[ -~]*", said)


def test_peoples_rates_come_from_all_over_a_large_set(tmp_path):
    truths = {f"{at:04}": ["A cat.", "A dog." if at >= 1500 else "A cat."] for at in range(2000)}
    (tmp_path / "refs.json").write_text(json.dumps(truths))
    (tmp_path / "mine.json").write_text(as_json((image, "A cat.") for image in truths))
    scores = qacap.score(tmp_path / "refs.json", tmp_path / "mine.json").scores
    people = {each["score"]: each["value"] for each in scores if each["kind"] == "people"}
    assert people["invented_objects"] == 25
