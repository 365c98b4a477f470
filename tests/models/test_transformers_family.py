"""The DualNet recipe on models for which qacap has no code of its own."""

import re
from itertools import pairwise
from pathlib import Path

import pytest
import torch
from torch.nn.functional import cross_entropy

from qacap import QacapError
from qacap.models.checkpoint import DEFAULT_PAIR
from qacap.models.external.hub import HubCaptioner
from qacap.models.families.transformers import TransformersNetwork
from qacap.models.runtime.precision import Runtime
from qacap.models.tiles import as_tiles
from qacap.models.trained import TrainedCaptioner
from qacap.training.recipe import Recipe, read_recipe
from qacap.training.run import train

RECIPES = Path(__file__).parents[2] / "scripts" / "recipes"
KINDS = ["llava", "qwen2-vl", "paligemma"]
SIZE = 56


@pytest.fixture(autouse=True)
def _in_full_precision(monkeypatch):
    monkeypatch.setenv("QACAP_PRECISION", "fp32")


@pytest.fixture
def settings(tiny_model):
    return lambda kind, **more: {"backbone": str(tiny_model(kind)), "tile_size": SIZE} | more


@pytest.fixture
def tiles(photos):
    return [photos[name].resize((SIZE, SIZE)) for name in ("Cat", "Coffee")]


@pytest.mark.parametrize("kind", KINDS)
def test_an_untrained_network_captions_as_the_published_model_does(kind, settings, tiles):
    network = TransformersNetwork(settings(kind, vision_rank=2), Runtime.plain())
    ours = network.decode(torch.stack([network.encode(tile) for tile in tiles]))
    published = HubCaptioner(kind, network.settings.backbone)
    for caption, theirs in zip(ours, map(published.caption, tiles), strict=True):
        assert caption.text == theirs.text
        assert caption.confidence == pytest.approx(theirs.confidence, rel=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_training_sees_each_token_as_decoding_does(kind, settings, tiles):
    """A wrong mask or position would let training read ahead, and the model learn nothing."""
    network = TransformersNetwork(settings(kind), Runtime.plain())
    features = torch.stack([network.encode(tile) for tile in tiles])
    network = TransformersNetwork(settings(kind), Runtime.plain())  # as with cached features
    captions = [["Tibbles waits for supper and waits.", "A."], ["elevenses  are served"]]
    with torch.no_grad():
        predicted = network.predict(features, captions)
    model = network._model
    *_, text, _ = model.tokenizer.decode(predicted.targets).split("</s>")
    assert text == (" " if kind == "llava" else "") + "Elevenses are served."

    wanted = [*model.tokenizer.encode(text, add_special_tokens=False), model.tokenizer.eos_token_id]
    inputs = model.inputs(tiles[1])
    written = model.module.generate(
        **inputs,
        max_new_tokens=len(wanted),
        prefix_allowed_tokens_fn=lambda _, ids: [wanted[len(ids) - inputs["input_ids"].shape[1]]],
        output_logits=True,
        return_dict_in_generate=True,
    )
    stepwise = torch.cat(written.logits)
    torch.testing.assert_close(predicted.logits[-len(wanted) :], stepwise, atol=1e-3, rtol=0)
    assert predicted.latent.shape == features.shape


def test_the_dual_network_learns_its_captions(settings, data_folder, photos, tmp_path):
    network = settings("llava", target_modules=["v_proj", "o_proj", "up_proj", "down_proj"])
    dual = {"augment": True, "consistency": "label", "epochs": 60, "learning_rate": 0.02}
    recipe = Recipe(family="transformers", data=[data_folder], network=network, **dual)
    train(recipe, tmp_path / "out")
    captioner = TrainedCaptioner(tmp_path / "out")
    said = [captioner.caption(photos[name]).text for name in ("Cat", "Coffee")]
    assert said == ["Tibbles waits for supper.", "Elevenses are served."]


@pytest.mark.parametrize("kind", KINDS)
def test_an_encoder_phase_brings_a_dark_twin_nearer_to_its_clean_photo(
    kind, settings, tiles, tmp_path
):
    lit, dark = tiles[0], tiles[0].point(lambda level: level // 8)
    for name, photo in {"normal": lit, "dark": dark}.items():
        (tmp_path / name).mkdir()
        photo.save(tmp_path / name / "cat.png")
    phase = {"steps": 12, "batch_size": 2, "learning_rate": 0.02}
    chosen = {"epochs": 0, "network": settings(kind, vision_rank=4), "encoder": [phase]}
    train(Recipe(family="transformers", data=[tmp_path], **chosen), tmp_path / "out")

    network = TrainedCaptioner(tmp_path / "out").network
    clean, damaged = network.adaptable_encoder.frozen(as_tiles([lit, dark], SIZE)).features
    assert (network.encode(dark) - clean).norm() < 0.9 * (damaged - clean).norm()
    published = TransformersNetwork(settings(kind), Runtime.plain())
    torch.testing.assert_close(clean, published.encode(lit), atol=1e-4, rtol=0)
    assert network.encoder_id != published.encoder_id


@pytest.mark.parametrize(
    ("kind", "changes", "cause"),
    [
        ("blip", {}, "can still be used untrained, with hf:"),
        ("florence2", {}, "can still be used untrained, with hf:"),
        ("llava", {"target_modules": ["c_attn"]}, "no c_attn. Choose target_modules from: q_proj"),
        ("llava", {"first_layer": 12}, "no layer 12"),
    ],
)
def test_a_model_or_setting_that_cannot_work_says_why(kind, changes, cause, settings):
    with pytest.raises(QacapError, match=cause):
        TransformersNetwork(settings(kind, **changes), Runtime.plain())


@pytest.mark.parametrize("kind", KINDS)
def test_a_photo_that_seems_turned_is_encoded_upright(kind, settings, tiles):
    network = TransformersNetwork(settings(kind, vision_rank=2, turn_upright=True), Runtime.plain())
    encoder, upright, turned = network.adaptable_encoder, tiles[0], tiles[0].rotate(90)
    both = as_tiles([upright, turned], SIZE)
    assert not torch.allclose(network.encode(turned), network.encode(upright))
    with torch.no_grad():
        means = encoder.frozen(both).patches.mean(dim=1)
    optimizer = torch.optim.LBFGS(encoder.weights["turn"].parameters(), max_iter=200)

    def loss():
        optimizer.zero_grad()
        value = cross_entropy(encoder.weights["turn"](means), torch.tensor([0, 1]))
        value.backward()
        return value

    optimizer.step(loss)
    torch.testing.assert_close(network.encode(turned), network.encode(upright))


def in_one_step(recipe, **changes):
    """The recipe's last phase alone, on one example."""
    phases = [each.model_copy(update={"steps": 1, "batch_size": 1}) for each in recipe.encoder[-1:]]
    return recipe.model_copy(update={"max_photos": 1, "encoder": phases} | changes)


def test_the_robust_recipes_need_only_another_family_and_backbone(settings, data_folder, tmp_path):
    names = ["baseline", "dualnet-features", "dualnet"]
    recipes = {name: read_recipe(RECIPES / "robust" / f"{name}.toml") for name in names}
    edits = {"family": "transformers", "data": [data_folder]}
    network = recipes["baseline"].network | settings("llava", first_layer=0)
    train(in_one_step(recipes["baseline"], **edits, network=network), tmp_path / "baseline")
    for start, name in pairwise(names):
        recipe = in_one_step(recipes[name], **edits, start_from=str(tmp_path / start))
        train(recipe, tmp_path / name)

    baseline, dualnet = (TrainedCaptioner(tmp_path / name).network for name in DEFAULT_PAIR)
    torch.testing.assert_close(
        *(each.weights["language"].state_dict() for each in (baseline, dualnet))
    )
    assert (dualnet.settings.brighten, dualnet.settings.turn_upright) == (True, True)
    assert has_learnt(dualnet.weights["vision"])


def has_learnt(adapter):
    """Each B of LoRA starts at zero."""
    halves = [weight for name, weight in adapter.named_parameters() if "lora_B" in name]
    return bool(halves) and all(each.any() for each in halves)


def test_the_example_recipe_trains_the_real_smolvlm_256m(
    data_folder, photos, tmp_path, monkeypatch
):
    """One step on captions, and one in the vision encoder."""
    # The untrained classifier would have each photo encoded four times. The tiny models do turn.
    monkeypatch.setattr("qacap.models.network.turns_to_try", lambda _: [])
    example = read_recipe(RECIPES / "another-model.toml")
    network = example.network | {"first_layer": 28, "brighten": True, "turn_upright": True}
    train(in_one_step(example, data=[data_folder], network=network), tmp_path / "out")

    captioner = TrainedCaptioner(tmp_path / "out")
    assert re.fullmatch("[0-9a-f]{40}", captioner.config.network["revision"])
    assert all(has_learnt(captioner.network.weights[part]) for part in ("language", "vision"))
    assert "cup" in captioner.caption(photos["Coffee"]).text
