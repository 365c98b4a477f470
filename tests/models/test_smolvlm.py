import re
from concurrent.futures import ThreadPoolExecutor
from statistics import geometric_mean

import numpy as np
import pytest
import torch
from PIL import Image

from qacap.models.encoders.siglip import PatchEncoder
from qacap.models.tokens import Token, to_caption
from qacap.models.trained import describe_with_each


@pytest.fixture(scope="module")
def written(pair, photos):
    names = ["Bleach", "Cat"]
    captions = describe_with_each(pair, [(photos[name], [""]) for name in names])
    return dict(zip(names, captions, strict=True))


@pytest.mark.parametrize("model", [0, 1])
def test_both_models_name_what_is_in_the_photo(written, model):
    assert re.search(r"\b(cat|kitten|tabby)\b", written["Cat"][model].text.lower())
    assert re.search(r"\bbottle\b", written["Bleach"][model].text.lower())


def test_dualnet_describes_a_turned_photo_as_it_does_the_upright_one(pair, photos):
    upright = photos["Astronaut"].resize((512, 512))
    first, *turned = (pair[1].caption(upright.rotate(90 * turns)).text for turns in range(4))
    assert turned == [first] * 3


def test_a_caption_is_its_words_and_has_a_confidence(written):
    for captions in written.values():
        for caption in captions:
            assert caption.text == " ".join(word.text for word in caption.words)
            assert 0 < caption.confidence < 1


def test_nobody_is_told_that_the_bleach_is_medicine(checked_pair, photos):
    for captioner in checked_pair:
        message = captioner.describe(photos["Bleach"]).message
        assert "bleach" in message.lower()
        assert "chemical" in message
        assert "medicine" not in message


@pytest.mark.parametrize(("tile", "cat_at"), [((400, 250), (0, 1)), ((250, 380), (1, 0))])
def test_the_cats_heatmap_is_on_the_cat(pair, photos, tile, cat_at):
    collage = Image.new("RGB", (2 * tile[0], 2 * tile[1]))
    row, column = cat_at
    collage.paste(photos["Rocket"].resize(tile))
    collage.paste(photos["Coins"].resize(tile), tile)
    collage.paste(photos["Cat"].resize(tile), (column * tile[0], row * tile[1]))
    collage.paste(photos["Coffee"].resize(tile), (row * tile[0], column * tile[1]))
    for caption in describe_with_each(pair, [(collage, [""])])[0]:
        cat = next(word for word in caption.words if word.text.lower().startswith("cat"))
        assert cat.attention.sum() == pytest.approx(1)
        assert cat.attention.reshape(2, 4, 2, 4)[row, :, column].sum() > 0.7


def test_threads_never_get_each_others_adapter_or_photo(pair, photos, monkeypatch):
    jobs = [(pair[0], photos["Cat"]), (pair[1], photos["Coffee"])]
    alone = [captioner.caption(photo) for captioner, photo in jobs]
    # Past the tests' cache, so that the encoder really runs in both threads.
    monkeypatch.setattr(PatchEncoder, "__call__", PatchEncoder.__call__.__wrapped__)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda job: job[0].caption(job[1]), jobs)) == alone


def test_word_confidence_multiplies_its_pieces_but_not_its_full_stop(pair):
    tokenizer = pair[0].network.backbone.tokenizer
    pieces = [
        (" Take", 0.9),
        (" ", 0.8),
        ("2", 0.5),
        (".", 0.5),
        ("5", 0.5),
        (" mg", 0.4),
        (".", 0.1),
    ]
    tokens = [
        Token(tokenizer.encode(text).ids[0], probability, np.ones((2, 64)))
        for text, probability in pieces
    ]
    caption = to_caption(tokens, tokenizer.decode)
    assert caption.text == "Take 2.5 mg."
    assert [word.confidence for word in caption.words] == pytest.approx([0.9, 0.1, 0.4])
    assert caption.confidence == pytest.approx(geometric_mean([0.9, 0.1, 0.4]))
    assert to_caption([], tokenizer.decode).text == ""


def test_training_captions_are_tidied(pair):
    network = pair[0].network
    with torch.no_grad():
        targets = network.predict(torch.zeros(1, 64, 960), [["a dog 's bed , red\n"]]).targets
    assert network.backbone.tokenizer.decode(targets.tolist()) == " A dog's bed, red."
    assert targets[-1] == network.backbone.end_token
