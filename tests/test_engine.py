import html
import json

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from PIL import Image, ImageDraw
from starlette.applications import Starlette
from starlette.testclient import TestClient
from transformers import SiglipTextModel

import qacap
from qacap import Caption, Word
from qacap.caption import caption_as_json
from qacap.cli import main
from qacap.engine import Checker
from qacap.evaluation.rightness import RIGHT_FROM, closeness, is_right
from qacap.evidence.gathering import gather_evidence
from qacap.evidence.pixel_measures import is_blank, measure
from qacap.models.encoders import siglip
from qacap.models.encoders.siglip_text import load_text_encoder
from qacap.models.runtime.precision import Runtime
from qacap.photos.staged_flaws import Damage
from qacap.safety.flaws import ADVICE, advice, likely
from qacap.safety.policy import Policy
from qacap.study.snapshot import read_records
from qacap.ui.captioning.pairs import with_own_pair
from qacap.ui.captioning.views import ViewRequest, Views
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.services import Services, plain_routes


def grainy(colour, size=(640, 480), shading=0):
    across = np.linspace(-shading, shading, size[0])[:, None]
    grain = np.random.default_rng(0).normal(0, 6, (size[1], size[0], 3))
    return Image.fromarray((colour + across + grain).clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize(
    ("photo", "colour", "cure"),
    [
        (Image.new("RGB", (1, 1)), "black", "turn on a light"),
        (grainy((5, 4, 6)), "black", "turn on a light"),
        (Image.new("RGB", (3000, 2), "white"), "white", "turn away from the light"),
        (grainy((150, 30, 20), shading=40), "red", "covering the lens"),
        (grainy((40, 80, 190)), "blue", "move the phone back"),
    ],
)
def test_a_plain_photo_is_told_as_its_colour_whatever_the_thresholds(photo, colour, cure):
    check = Checker("dualnet", Policy(show_from=0))
    told = check(Caption("Scissors.", 0.99), gather_evidence(photo))
    assert told.verdict == "withhold"
    assert told.message.startswith(f"The photo is plain {colour}.")
    assert cure in told.message
    assert "blur" not in likely(told.flaws)


def test_a_page_with_one_line_of_print_is_not_blank():
    page = Image.new("RGB", (1200, 900), "white")
    ImageDraw.Draw(page).text((400, 400), "Take one tablet a day", "#444", font_size=28)
    assert not is_blank(measure(page))
    assert "unrecognisable" not in likely(gather_evidence(page).flaws)


def test_a_box_on_a_brown_table_is_read_and_warned_of_with_no_word_of_a_finger(photos):
    evidence = gather_evidence(photos["Medicine"])
    told = Checker("base")(Caption("A book about Aspirin."), evidence)
    assert "a book. It says “Paracetamol" in told.message
    assert "500 milligrams" in told.message
    assert "Aspirin" not in told.message
    assert caption_as_json(told)["reading"]["lines"][0]["text"] == "Paracetamol"
    assert (evidence.looks_like, likely(evidence.flaws)) == (("medicine",), [])


@pytest.mark.parametrize("kind", ["blur", "bright", "dark", "obscured"])
def test_a_flaw_is_found_and_gets_its_own_advice(photos, kind):
    view = Damage(kind).apply(photos["Astronaut"])
    assert advice(gather_evidence(view).flaws) == ADVICE[kind]


@pytest.mark.parametrize("model", ["baseline", "dualnet", "aoanet", "aoanet-dualnet"])
def test_an_invention_or_a_bland_caption_scores_below_the_truth(photos, model):
    evidence, check = gather_evidence(photos["Cat"]), Checker(model)
    true, *false = (
        check(Caption(text, 0.6, tuple(Word(word, 0.6) for word in text.split())), evidence)
        for text in ("A close-up of a tabby cat.", "Scissors cutting paper.", "A blurry photo.")
    )
    assert likely(true.flaws) in ([], ["framing"])
    assert true.raw_confidence == 0.6
    assert "show" not in [each.verdict for each in false]
    assert all(true.confidence > each.confidence + 0.2 for each in false)


def test_right_means_close_to_what_people_wrote():
    references = ["A brown dog runs along the beach.", "A dog is playing by the sea ."]
    assert is_right("A puppy running on the sand.", references)
    assert not is_right("A blurry photo.", references)
    assert not is_right("A man rides a bicycle.", references)


def test_a_wrong_product_name_or_number_is_not_right_however_close_in_meaning():
    references = ["A black bottle of red wine on a box.", "A bottle of wine with a dark label."]
    assert is_right("A black bottle of wine on a wooden table.", references)
    for wrong in ("A black bottle of cola.", "A bottle of Barolo wine.", "A bottle of 2009 wine."):
        assert closeness(wrong, references) >= RIGHT_FROM
        assert not is_right(wrong, references)
    assert is_right("A bottle of 2009 Barolo wine.", references, printed=["BAROLO 2009"])


@torch.no_grad()
def test_the_text_encoder_computes_what_transformers_does():
    text = "A box of Paracetamol, 500 mg."
    encoder = load_text_encoder(Runtime.best())
    ids = encoder._tokenizer.encode(text).ids
    assert (len(ids), ids[-1]) == (64, 1)
    stock = SiglipTextModel.from_pretrained(siglip.REPO, revision=siglip.REVISION)
    expected = stock(torch.tensor([ids])).pooler_output[0]
    assert torch.cosine_similarity(encoder(text), expected, dim=0) > 0.98


def test_one_photo_has_the_same_row_through_every_door(photos, database, tmp_path):
    """The photo has print, so a door that did not read it would give another message."""
    (folder := tmp_path / "photos").mkdir()
    # Resized, or the pages would give the gallery's answer, which another processor wrote.
    photos["Medicine"].resize((800, 600)).save(file := folder / "box.png")
    models = ("aoanet-dualnet", "aoanet")

    def run(line):
        return CliRunner().invoke(main, line.split(), catch_exceptions=False).stdout

    def row(text, confidence, verdict, message):
        return text, pytest.approx(confidence, abs=1e-3), verdict, message

    told = qacap.load("aoanet").caption(file)
    expected = told.text, told.confidence, told.verdict, told.message
    assert told.reading.lines[0].text == "Paracetamol"
    assert (
        told.message
        != Checker("aoanet")(Caption(told.text), gather_evidence(file, read=False)).message
    )

    for option in ("--no-cache", "", ""):
        line = json.loads(run(f"caption {file} --model aoanet --json {option}"))
        assert row(*map(line.get, ("text", "confidence", "verdict", "message"))) == expected
        assert line["reading"] == caption_as_json(told)["reading"]

    for cache in (False, True):
        (scored,) = qacap.evaluate("aoanet", folder, cache=cache)
        assert row(*map(scored.get, ("caption", "confidence", "verdict", "message"))) == expected

    run(f"study create s --images {folder} --model aoanet --protocol harm --db {database.path}")
    (rated,) = read_records(database, "s").captions
    assert row(rated.text, rated.confidence, told.verdict, told.message) == expected

    views = Views(pairs=with_own_pair(models))
    services = Services(database, Operator("a secret for the tests"), views=views)
    with TestClient(Starlette(routes=plain_routes(services))) as visitor:
        preview = visitor.post("/preview", files={"photo": file.read_bytes()})
    assert told.message in html.unescape(preview.text)
    compared = views.get(ViewRequest(views.photo(file), None, views.default_pair), services.worker)
    shown = compared.comparison.answers[1].caption
    assert row(shown.text, shown.confidence, shown.verdict, shown.message) == expected
