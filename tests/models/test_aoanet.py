import re
from itertools import product

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import SiglipVisionModel

import qacap
from qacap.caption import Caption, Word
from qacap.data import read_split
from qacap.models.checkpoint import WEIGHTS_FILE, find_checkpoint
from qacap.models.families.aoanet import AoaNetwork, AoaSettings, AttentionOnAttention
from qacap.models.families.recurrent import Dropout, extended
from qacap.models.runtime.precision import Runtime
from qacap.models.tokens import without_loops
from qacap.models.trained import TrainedCaptioner, describe_with_each

NAMES = ["aoanet", "aoanet-dualnet"]
WORDS = ["cat", "dog", "runs"]


def tiny(beam, seed):
    torch.manual_seed(seed)
    settings = {"width": 8, "heads": 2, "layers": 1, "max_words": 3, "beam": beam}
    runtime = Runtime(torch.device("cpu"), torch.float32)
    network = AoaNetwork(settings | {"vocabulary": " ".join(WORDS)}, runtime)
    network.weights.eval().requires_grad_(False)
    for weight in network.weights["decoder"].parameters():
        weight.mul_(3)
    return network


def probabilities(network, features, text):
    predicted = network.predict(features[None], [[text]])
    return predicted.logits.softmax(-1).gather(1, predicted.targets[:, None])[:3, 0]


def test_a_wide_beam_finds_the_likeliest_caption_where_greedy_decoding_does_not():
    every = [" ".join(words) for size in (1, 2, 3) for words in product(WORDS, repeat=size)]
    greedy_misses = 0
    for seed in range(4):
        network, features = tiny(32, seed), torch.randn(2, 50, 768)
        found = zip(features, network.decode(features), tiny(1, seed).decode(features), strict=True)
        for photo, caption, greedy in found:
            chances = {text: probabilities(network, photo, text) for text in every}
            best = max(every, key=lambda text, chances=chances: chances[text].prod())
            text = best.capitalize() + ("…" if best.count(" ") == 2 else ".")
            words = tuple(map(Word, text.split(), chances[best].tolist()))
            wanted = without_loops(Caption(text, None, words))
            assert caption.text == wanted.text
            assert [word.confidence for word in caption.words] == pytest.approx(
                [word.confidence for word in wanted.words], abs=1e-5
            )
            greedy_misses += greedy.text != caption.text
    assert greedy_misses


def test_a_photos_captions_do_not_see_each_other_or_another_photo():
    network, features = tiny(1, 0), torch.randn(2, 50, 768)
    together = network.predict(features, [["dog"], ["dog runs runs runs", "Cat, zebra!"]])
    alone = network.predict(features[1:], [["cat zebra"]])
    assert together.targets.tolist() == [3, 0, 3, 4, 4, 0, 2, 1, 0]
    torch.testing.assert_close(together.logits[-3:], alone.logits, atol=1e-4, rtol=0)


@torch.no_grad()
def test_attention_on_attention_follows_its_equations():
    torch.manual_seed(0)
    layer = AttentionOnAttention(AoaSettings(width=8, heads=2), gate_dropout=0.3).eval()
    queries, regions = torch.randn(1, 3, 8), torch.randn(1, 5, 8)
    parts = layer.query(queries), *layer.keys_and_values(regions).chunk(2, -1)
    heads = [part.view(1, -1, 2, 4).transpose(1, 2) for part in parts]
    attended = torch.nn.functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
    information, gate = layer.gate(torch.cat([attended, queries], -1)).chunk(2, -1)
    result, _ = layer(queries, layer.memorise(regions))
    torch.testing.assert_close(result, gate.sigmoid() * information)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(8 * 10_001 + 3))[3:].view(-1, 8)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([0.3] * 8, abs=0.02)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)


def test_a_vocabulary_grows_only_at_its_end():
    captions = ["A dog’s t-shirt.", "a dog's T-shirt , 2.5 mg", "Zebra, zebra"]
    assert extended("zebra cat", captions, 2) == "zebra cat a dog's t-shirt"


@torch.no_grad()
def test_the_first_region_is_siglips_own_embedding(photos):
    network, tile = TrainedCaptioner("aoanet").network, photos["Cat"].resize((224, 224))
    stock = SiglipVisionModel.from_pretrained(
        network.settings.backbone, revision=network.settings.revision
    )
    pixels = torch.tensor(np.asarray(tile) / 127.5 - 1).float().permute(2, 0, 1)
    expected = stock(pixels[None]).pooler_output[0]
    assert torch.cosine_similarity(network.encode(tile)[0].float(), expected, dim=0) > 0.995


@pytest.mark.parametrize("name", NAMES)
def test_a_shipped_model_is_small_and_gives_each_word_a_map(name, photos):
    file = find_checkpoint(name) / WEIGHTS_FILE
    assert file.stat().st_size < 10**7
    assert {weight.dtype for weight in load_file(file).values()} == {torch.float16}
    caption = TrainedCaptioner(name).caption(photos["Astronaut"])
    assert re.search(r"\b(wo)?man\b", caption.text)
    assert caption.text == " ".join(word.text for word in caption.words)
    assert [word.attention.sum() for word in caption.words] == pytest.approx(
        [1] * len(caption.words)
    )


def test_the_shipped_pair_tells_dogs_from_people(real_data):
    photos = read_split(real_data / "flickr8k", "dev", 16)
    opened = [(qacap.photos.opening.open_photo(photo.path), [""]) for photo in photos]
    written = describe_with_each(list(map(TrainedCaptioner, NAMES)), opened)
    has_dog = ["dog" in " ".join(photo.captions) for photo in photos]
    assert any(has_dog)
    for captions in zip(*written, strict=True):
        assert sum(("dog" in c.text) == dog for c, dog in zip(captions, has_dog, strict=True)) >= 14
