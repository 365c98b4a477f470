"""`[[encoder]]` phases, on a family that is small enough to train in a moment."""

import numpy as np
import pytest
import torch
from PIL import Image

import qacap
from qacap.data.photo import CaptionedPhoto
from qacap.models.families.registry import FAMILIES
from qacap.models.network import AdaptableEncoder, EncodedTiles, Network, Prediction
from qacap.models.tiles import as_tile
from qacap.models.trained import TrainedCaptioner
from qacap.settings import Settings
from qacap.training.recipe import Recipe
from qacap.training.run import train
from qacap.training.stage import PROGRESS_FILE
from qacap.training.twins import Twins, read_encoder_photos


class Thumbnails(AdaptableEncoder):
    tile_size = 8

    def __init__(self):
        layers = torch.nn.Linear(3, 16), torch.nn.Tanh(), torch.nn.Linear(16, 3)
        self.weights = torch.nn.Sequential(*layers)
        self.weights[-1].apply(lambda last: [each.data.zero_() for each in last.parameters()])

    def frozen(self, tiles):
        pixels = tiles.flatten(1, 2) / 64 - 2
        return EncodedTiles(pixels, pixels)

    def adapted(self, tiles):
        pixels = self.frozen(tiles).patches
        pixels = pixels + self.weights(pixels.mean(1, keepdim=True))
        return EncodedTiles(pixels, pixels)


class LengthGuesser(Network):
    encoder_id = "thumbnails"

    def __init__(self, settings, runtime):
        self.settings, self.adaptable_encoder = Settings(), Thumbnails()
        parts = {"language": torch.nn.Linear(3, 40), "vision": self.adaptable_encoder.weights}
        self.weights = torch.nn.ModuleDict(parts)

    @torch.no_grad()
    def encode(self, photo):
        return self.adaptable_encoder.adapted(as_tile(photo, 8)[None]).features[0]

    def predict(self, features, captions, contexts=()):
        targets = torch.tensor([len(texts[0]) for texts in captions])
        return Prediction(features, self.weights["language"](features.mean(1)), targets)

    def decode(self, features, contexts=()):
        raise NotImplementedError


@pytest.fixture
def pairs(tmp_path, photos):
    folder = tmp_path / "pairs"
    for name, gain in {"normal": 1, "dark": 0.1}.items():
        (folder / name).mkdir(parents=True)
        cat = photos["Cat"].resize((16, 16))
        cat.point(lambda level, gain=gain: level * gain).save(folder / name / "cat.png")
    return folder


@pytest.fixture
def recipe(monkeypatch, data_folder, pairs):
    monkeypatch.setitem(FAMILIES, "guesser", LengthGuesser)
    common = {"family": "guesser", "data": [data_folder, pairs]}
    return lambda *phases, **changes: Recipe(**common | changes, encoder=phases)


def network_in(folder):
    return TrainedCaptioner(folder).network


def test_a_dark_twin_learns_its_lit_photos_features_with_no_captions(recipe, pairs, tmp_path):
    phase = {"steps": 60, "batch_size": 4, "learning_rate": 0.05}
    train(recipe(phase, epochs=0, data=[pairs]), tmp_path / "out")
    lit, dark = (Image.open(pairs / name / "cat.png") for name in ("normal", "dark"))
    before, after = LengthGuesser({}, None), network_in(tmp_path / "out")
    gap = (before.encode(dark) - before.encode(lit)).norm()
    assert (after.encode(dark) - before.encode(lit)).norm() < gap / 2
    assert (after.encode(lit) - before.encode(lit)).norm() < gap / 5


def test_phases_leave_the_language_side_alone_and_each_loss_changes_the_encoder(recipe, tmp_path):
    first, encoders = {"steps": 2, "batch_size": 3}, set()
    for at, loss in enumerate([{}, {"caption_weight": 1}, {"consistency": "distillation"}]):
        output = tmp_path / str(at)
        train(recipe(first, first | loss), output)
        last, language = map(network_in, (output, output / "before-phase-2" / "before-phase-1"))
        assert torch.equal(last.weights["language"].weight, language.weights["language"].weight)
        encoders |= {last.encoder_id, language.encoder_id}
    assert len(encoders) == 4


def test_a_new_language_side_takes_an_encoder_that_is_already_trained(recipe, tmp_path):
    donor, language = str(tmp_path / "donor"), str(tmp_path / "language")
    train(recipe({"steps": 2, "batch_size": 2}), tmp_path / "donor")
    train(recipe(data=recipe().data[:1], seed=1), tmp_path / "language")
    train(recipe(epochs=0, data=[], start_from=language, encoder_from=donor), tmp_path / "joined")
    joined, donor, language = map(network_in, (tmp_path / "joined", donor, language))
    assert joined.encoder_id == donor.encoder_id != language.encoder_id
    assert joined.weights["language"].weight.equal(language.weights["language"].weight)
    assert not joined.weights["language"].weight.equal(donor.weights["language"].weight)


def test_an_interrupted_phase_resumes_to_the_same_weights(recipe, tmp_path, monkeypatch):
    chosen = recipe({"steps": 2, "batch_size": 2}, {"steps": 4, "batch_size": 2})
    train(chosen, tmp_path / "whole")
    frozen, budget = Thumbnails.frozen, iter(range(19))
    with monkeypatch.context() as patch:
        patch.setattr("qacap.training.stage.SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(Thumbnails, "frozen", lambda *call: (next(budget), frozen(*call))[1])
        with pytest.raises(StopIteration):
            train(chosen, tmp_path / "cut")
    assert (tmp_path / "cut" / PROGRESS_FILE).exists()
    train(chosen, tmp_path / "cut")
    whole, cut = (TrainedCaptioner(tmp_path / name).fingerprint for name in ("whole", "cut"))
    assert cut == whole


def test_wrong_data_or_a_family_with_no_adapter_is_explained(recipe, pairs, data_folder, tmp_path):
    with pytest.raises(qacap.QacapError, match="set epochs = 0"):
        train(recipe({"steps": 1}, data=[pairs]), tmp_path / "a")
    chosen = recipe({"steps": 1}, family="aoanet", start_from="aoanet", epochs=0)
    with pytest.raises(qacap.QacapError, match="needs a network with a vision_rank"):
        train(chosen, tmp_path / "b")
    (data_folder / "train" / "Cat.jpg").write_bytes(b"")
    assert train(recipe({"steps": 1}, epochs=0, data=[data_folder / "train"]), tmp_path / "c") == 1
    (pairs / "dark" / "cat.png").unlink()
    with pytest.raises(qacap.QacapError, match="needs one of its name in dark/"):
        read_encoder_photos(pairs, None)


def test_a_twin_is_turned_as_its_label_says_and_as_its_target_is(tmp_path):
    sky = Image.new("RGB", (64, 64), (20, 20, 20))
    sky.paste((200, 200, 200), (0, 0, 64, 32))
    sky.save(tmp_path / "sky.png")
    twins = Twins([[CaptionedPhoto(tmp_path / "sky.png", ())]], (0,), 64, True, True)
    turned = [each for each in map(twins.__getitem__, range(100)) if each.turns]
    assert {each.turns for each in turned} == {1, 2, 3}
    for side in ("target", "twin"):
        upright = [getattr(each, side).rot90(-each.turns).numpy() for each in turned]
        assert np.mean([tile[:8].mean() > tile[-8:].mean() + 5 for tile in upright]) > 0.8
