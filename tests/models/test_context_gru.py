import json
from itertools import compress, pairwise, product
from math import exp

import pytest
import torch
from click.testing import CliRunner

from qacap.cli import main
from qacap.data import read_split
from qacap.models.encoders.minilm import word_vectors
from qacap.models.families.context_gru import GruNetwork
from qacap.models.runtime.precision import Runtime
from qacap.models.trained import TrainedCaptioner
from qacap.training.recipe import Recipe
from qacap.training.run import train


def tiny(seed, **settings):
    torch.manual_seed(seed)
    settings = {"width": 8, "max_words": 4, "beam": 32, "vocabulary": "cat dog runs"} | settings
    network = GruNetwork(settings, Runtime(torch.device("cpu"), torch.float32))
    network.weights.eval().requires_grad_(False)
    return network


def test_beam_search_applies_the_papers_brevity_penalty_and_repeats_nothing():
    every = [each for n in range(1, 5) for each in product(["cat", "dog", "runs"], repeat=n)]
    allowed = [
        each
        for each in every
        for pairs in [list(pairwise(each))]
        if len(set(pairs)) == len(pairs) and all(a != b for a, b in pairs)
    ]
    lengths = set()
    for gamma in (0, 2, 4):
        network, features = tiny(1, brevity=gamma), torch.randn(1, 50, 768)
        predicted = network.predict(features, [list(map(" ".join, allowed))])
        chances = predicted.logits.log_softmax(-1).gather(1, predicted.targets[:, None])
        scores = {
            words: own[:4].sum().item() * (max(1, exp(1 - len(words) / gamma)) if gamma else 1)
            for words, own in zip(
                allowed, chances.split([len(each) + 1 for each in allowed]), strict=True
            )
        }
        found = network.decode(features)[0].text.lower().rstrip(".…").split()
        assert tuple(found) == max(scores, key=scores.get)
        lengths.add(len(found))
    assert len(lengths) > 1


@pytest.mark.parametrize("pointer", [False, True])
def test_attention_covers_the_context_and_padding_changes_nothing(pointer):
    network, features = tiny(0, pointer=pointer), torch.randn(2, 50, 768)
    (short, long) = network.decode(features, contexts=["a dog", "word " * 30])
    (alone,) = network.decode(features[:1], contexts=["a dog"])
    assert short.confidence == pytest.approx(alone.confidence, abs=1e-5)
    assert [len(each.words[0].context_attention) for each in (short, long)] == [2, 19]
    assert 0 < sum(long.words[0].context_attention) < 1
    assert (short.notice, "first 19" in long.notice) == (None, True)


def test_the_pointer_moves_only_the_known_words_of_each_photos_own_context():
    plain, pointing = tiny(0), tiny(0, pointer=True)
    pointing.weights.load_state_dict(plain.weights.state_dict(), strict=False)
    asked = torch.randn(3, 50, 768), [["cat"]] * 3, ["A Dog, a dog!", "Tibbles the cat runs -", ""]
    moved = (pointing.predict(*asked).logits - plain.predict(*asked).logits).abs() > 1e-6
    words = ["<stop>", "<unknown>", "cat", "dog", "runs"]
    assert [list(compress(words, row)) for row in moved[::2]] == [["dog"], ["cat", "runs"], []]


def test_dualnet_training_teaches_it_to_use_concadias_caption(tmp_path, photos):
    """The pictures are all the same, so only the caption can tell them apart."""
    (tmp_path / "resized").mkdir()
    photos["Cat"].resize((64, 64)).save(tmp_path / "resized" / "1.jpg")
    alt_texts = {"Tibbles at home": "A cat", "The launch in Florida": "A rocket"}
    images = [
        {"filename": "1.jpg", "split": "train", "description": {"raw": alt, "tokens": []}}
        | {"caption": {"raw": caption}, "context": {"raw": "A long paragraph"}}
        for caption, alt in alt_texts.items()
    ]
    (tmp_path / "wiki_split.json").write_text(json.dumps({"images": images}))
    assert {each.context for each in read_split(tmp_path, "train")} == alt_texts.keys()
    (tmp_path / "recipe.toml").write_text(
        'family = "context-gru"\naugment = true\nconsistency = "label"\nepochs = 60\n'
        "learning_rate = 0.02\n[network]\nwidth = 16\nmin_count = 1\nbrevity = 0\n"
    )
    line = f"train {tmp_path / 'recipe.toml'} --data {tmp_path} --output {tmp_path / 'out'}"
    assert CliRunner().invoke(main, line.split(), catch_exceptions=False).exit_code == 0
    model = TrainedCaptioner(tmp_path / "out")
    for caption, alt in alt_texts.items():
        assert model.caption(tmp_path / "resized" / "1.jpg", caption).text == f"{alt}."


def test_word_vectors_in_bf16_training_are_in_full_precision():
    with torch.autocast("cpu", torch.bfloat16):
        assert word_vectors([["in", "training"]]).dtype == torch.float32


def test_one_persons_caption_can_stand_in_for_the_context(tmp_path, photos):
    """The pictures are all the same, so only another person's caption can tell them apart."""
    rows = ["image,caption,split"]
    for thing in ("cat", "rocket"):
        photos["Cat"].resize((64, 64)).save(tmp_path / f"{thing}.jpg")
        rows += [f"{thing}.jpg,{text},train" for text in (f"A {thing}", f"One {thing}")]
    (tmp_path / "captions.csv").write_text("\n".join(rows))
    settings = {"width": 16, "min_count": 1, "max_words": 3, "brevity": 0, "encoder_dropout": 0}
    recipe = Recipe(
        family="context-gru",
        captions_as_context=True,
        epochs=80,
        learning_rate=0.02,
        data=[tmp_path],
        network=settings,
    )
    train(recipe, tmp_path / "out")
    model = TrainedCaptioner(tmp_path / "out")
    for thing in ("cat", "rocket"):
        assert thing in model.caption(tmp_path / "cat.jpg", f"A {thing}").text
