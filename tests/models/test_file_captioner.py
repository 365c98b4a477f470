import json
from pathlib import Path

import pytest
from PIL import Image

import qacap
from qacap.caption import Request
from qacap.data.caption_file import read_caption_file
from qacap.data.photo_names import PhotoListing
from qacap.engine import Engine
from qacap.errors import SettingError
from qacap.models.loading import for_questions, load_captioner, parse_models, takes_questions
from qacap.models.naming import parse_model
from qacap.photos.noise import Noise

CAT = "A cat, asleep."


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def loaded(name, content, model="file:{}"):
        Path(name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return load_captioner(model.format(name))

    return loaded


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f'image,caption\ncat.jpg,"{CAT}"\ndog.jpg,\n'),
        ("a.csv", f"Audit\n\nFileName;Description\nC:\\Photos\\CAT.HEIC;{CAT}\nC:\\Photos\\dog;\n"),
        ("a.json", [{"image_id": 7, "caption": CAT}, {"image_id": "08", "caption": None}]),
        ("a.md", f"Sure:\n```csv\nimage;caption\ncat.jpg;{CAT}\ndog.jpg;-\n```\nMore?\n"),
        ("a.md", f"| image | caption |\n|:--|---|\n| cat | {CAT} |\n| dog | |\n"),
        ("a.json", f'```json\n{{"7": "{CAT}", "8": null}}\n```\n'),
        ("a.json", {"7": [CAT], "8": ""}),
        (
            "a.json",
            f'{{"image": "x/cat.jpg", "text": "{CAT}"}}\n{{"image": "x/bad.jpg", "error": "No."}}\n'
            '{"image": "x/dog.jpg", "text": ""}\n',
        ),
    ],
)
def test_each_layout_gives_the_same_captions_and_may_have_an_empty_one(load, name, content):
    captioner = load(name, content)
    found = [
        captioner.find(Path(f"set/{n}.jpg"), None, i)
        for n, i in [("cat", 7), ("dog", 8), ("bad", 9)]
    ]
    assert [each and each.text for each in found] == [CAT, "", None]


def test_a_number_in_a_name_is_an_id_only_where_it_is_one(load):
    captioner = load("a.json", [{"image_id": 7, "caption": CAT}])
    assert captioner.find(Path("COCO_val2014_000000000007.jpg")).text == CAT
    assert captioner.find(Path("VizWiz_val_00000007.jpg")) is None
    assert captioner.find(Path("7.jpg"), None, image_id=3) is None


def test_photos_of_one_name_are_told_apart_by_their_folders(load):
    captioner = load("a.csv", "image,caption\nmay/1.jpg,First.\njune/1.jpg,Second.\n")
    assert captioner.find(Path("all/june/1.jpg")).text == "Second."
    assert captioner.find(Path("all/july/1.jpg")) is None
    with pytest.raises(qacap.QacapError, match="more than one caption"):
        captioner.find(Path("1.jpg"))


def test_a_photo_never_gets_the_caption_of_a_namesake(load):
    photos = [Path("all/monday/a.jpg"), Path("all/monday/b.jpg"), Path("all/friday/b.jpg")]
    among = PhotoListing(Path("all"), [*photos, Path("all/c.jpg"), Path("all/c.png")])
    assert load("a.csv", "image,caption\nsunday/a.jpg,A.").find(photos[0], among=among) is None
    captioner = load("b.csv", "image,caption\na,A.\nb.jpg,B.\nc.png,C.")
    assert captioner.find(photos[0], among=among).text == "A."
    assert captioner.find(Path("all/c.jpg"), among=among) is None
    with pytest.raises(qacap.QacapError, match=r"could be monday/b\.jpg or friday/b\.jpg"):
        captioner.find(photos[1], among=among)


@pytest.mark.parametrize(
    "address",
    [
        "/data/upload/3/8f3a2b1c-my_cat_2.jpg",
        "/data/upload/3/20240501-my_cat_2.jpg",
        "8f3a2b1c-my_cat_2.jpg",
        "/data/local-files/?d=pets/my%20cat%20%282%29.jpg",
        "https://example.invalid/pets/my%20cat%20(2).jpg?expires=1",
    ],
)
@pytest.mark.parametrize(("data", "control"), [("image", "caption"), ("captioning", "words_said")])
def test_label_studios_exports(load, address, data, control):
    result = {"from_name": control, "type": "textarea", "value": {"text": [CAT]}}
    task = {"id": 9, "data": {data: address}, "annotations": [{"result": [result]}]}
    brief = {data: address, "id": 9, control: CAT, "annotator": 1, "annotation_id": 4}
    table = f'{",".join(brief)}\n{address},9,"{CAT}",1,4\n'
    for name, export in [("full.json", [task]), ("min.json", [brief]), ("a.csv", table)]:
        captioner = load(name, export)
        assert captioner.find(Path("set/My cat (2).jpg")).text == CAT
        assert captioner.find(Path("set/dog.jpg"), None, image_id=9) is None


def test_a_date_before_a_name_makes_another_name(load):
    assert load("a.csv", "image,caption\n20240501-cat.jpg,A.").find(Path("cat.jpg")) is None


def test_a_file_that_names_no_noise_has_no_caption_under_one(load):
    with pytest.raises(qacap.QacapError, match="has no noise column"):
        load("a.csv", "image,caption\na.jpg,A cat.").find(Path("a.jpg"), Noise("dark"))


def test_a_caption_of_one_word_keeps_that_words_confidence(load):
    line = {"image": "a.jpg", "text": "Soup", "words": [{"text": "Soup", "confidence": 0.5}]}
    assert load("a.jsonl", line).find(Path("a.jpg")).words[0].confidence == 0.5


def test_a_file_of_several_systems_and_noises(load):
    table = "image,system,noise,caption,confidence\n"
    table += "a.jpg,x,none,One.,62%\na.jpg,y,none,Two.,\na.jpg,y,Dark,Three.,0.5\n"
    assert load("a.csv", table, "file:{}#x").find(Path("a.jpg")).confidence == 0.62
    named = load("a.csv", table, "y=file:{}")
    assert named.find(Path("a.jpg"), Noise("dark")).text == "Three."
    with pytest.raises(qacap.QacapError, match="only for these noises: dark, none"):
        named.find(Path("a.jpg"), Noise("flip"))
    assert [model.name for model in parse_models(["file:a.csv"])] == ["x", "y"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "photo id,words\n1,2\n", "caption"),
        (
            "a.csv",
            "image,caption,confidence\na.jpg,A cat.,62\n",
            "line 2: the confidence must be from 0 to 1",
        ),
        ("a.json", "[", "not JSON"),
        ("a.csv", "image,caption\na.jpg,#N/A\n", "line 2: the caption is #N/A"),
        ("a.csv", "id,caption,prediction\n1,A cat.,A dog.\n", "columns caption and prediction"),
        ("a.json", {"1": {"text": "A cat.", "pred": "A dog."}}, "columns text and pred"),
        ("a.json", [], "no captions"),
        ("a.json", [{"image_id": 1}], "entry 1: there is no caption"),
        ("a.json", [{"image_id": 1, "caption": {"en": "A cat."}}], "one piece of text"),
    ],
)
def test_a_faulty_file_is_named_with_the_cause(load, name, content, cause):
    with pytest.raises(qacap.QacapError, match=cause):
        load(name, content)


def test_an_equals_sign_names_a_model_unless_it_is_part_of_a_path(tmp_path):
    (folder := tmp_path / "lambda=0.1").mkdir()
    (folder / "config.json").touch()
    sources = [str(folder), f"mine={folder}", "file:a=b.csv", "Seeing AI=file:a=b.csv"]
    assert [(each.name, each.source) for each in map(parse_model, sources)] == [
        (str(folder), str(folder)),
        ("mine", str(folder)),
        ("file:a=b.csv", "file:a=b.csv"),
        ("Seeing AI", "file:a=b.csv"),
    ]


@pytest.mark.parametrize(
    ("models", "prompt", "cause"),
    [
        (["a=aoanet", "a=dualnet"], None, "Two models are called a"),
        (["=aoanet"], None, "NAME=MODEL"),
        (["dualnet"], "Read the label.", "needs a model that takes one"),
        (["file:absent.csv"], None, "no file of captions"),
    ],
)
def test_a_wrong_list_of_models(models, prompt, cause):
    with pytest.raises(qacap.QacapError, match=cause):
        parse_models(models, prompt)


def test_python_loads_a_file_or_a_function(load, photos):
    load("a.csv", "image,caption\ncat.png,\n")
    photos["Cat"].save("cat.png")
    assert qacap.load("file:a.csv").caption("cat.png").verdict == "withhold"
    assert qacap.load(lambda photo: f"{photo.width} wide.").caption("cat.png").text == "451 wide."


def test_an_evaluation_keeps_the_photos_of_two_folders_apart(load):
    for name in ("all/day1/a.png", "all/day1/b.png"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8)).save(name)
    load("a.csv", "image,caption\nday2/a.png,Not mine.\nb.png,Mine.")
    rows = qacap.evaluate("file:a.csv", "all", without=["confidence", "match", "reading"])
    assert {row["image"]: row["caption"] for row in rows} == {
        "day1/a.png": "",
        "day1/b.png": "Mine.",
    }
    load("a.csv", "image,caption\nday2/a.png,Not mine.")
    with pytest.raises(qacap.QacapError, match="Is it for other photos"):
        qacap.evaluate("file:a.csv", "all")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", [{"image": "cat.jpg", "answer": "None"}]),
        ("a.csv", "image,system,question,answer\ncat.jpg,x,how  MANY dogs ,None\n"),
        ("a.csv", "image,question,caption\ncat.jpg,How many dogs?,None\n"),
        ("a.csv", "image,caption\ncat.jpg,None\ndog.jpg,Unanswerable.\n"),
        ("a.csv", "image,question,prediction,answer\ncat.jpg,How many dogs?,None,2\n"),
        ("a.csv", "image,answer,Model answer\ncat.jpg,2,None\n"),
    ],
)
def test_answers_are_found_in_each_layout_and_never_taken_for_captions(load, name, content):
    found = load(name, content).look_up(Request(Path("cat.jpg"), question="How many dogs?"))
    assert found.text == "None"
    assert takes_questions(f"file:{name}")
    for as_captions in (lambda: Engine([f"file:{name}"]), lambda: read_caption_file(Path(name))):
        with pytest.raises(SettingError, match=r"holds answers.*--task questions"):
            as_captions()


@pytest.mark.parametrize(
    "content",
    [
        "image,caption\ncat.jpg,Cat\n",
        "image,caption,question\ncat.jpg,Two cats on a mat.,What is it?\n",
        "image,caption,question,answer\ncat.jpg,Soup,What is it?,Beans\n",
        "image,text,question\ncat.jpg,Cat,\n",
    ],
)
def test_captions_are_never_taken_for_answers(load, content):
    assert load("a.csv", content).find(Path("cat.jpg")).text
    with pytest.raises(SettingError, match=r"holds captions.*without --task questions"):
        for_questions("file:a.csv")


def test_each_question_on_a_photo_has_its_own_answer_and_confidence(load):
    table = "image,question,answer,confidence\ncat,Colour?,grey,90%\ncat,Awake?,no,0.4\n"
    captioner = load("a.csv", table)
    asked = ("awake", "Colour?", "How old?")
    found = [captioner.find(Path("cat.jpg"), question=each) for each in asked]
    assert found == [qacap.Caption("no", 0.4), qacap.Caption("grey", 0.9), None]
