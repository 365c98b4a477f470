"""The recipes on a second, tiny family, which shows that they assume nothing of SmolVLM."""

import numpy as np
import pytest
import torch

import qacap
from qacap.models.families.registry import FAMILIES
from qacap.models.network import Network, Prediction
from qacap.models.trained import TrainedCaptioner
from qacap.settings import Settings
from qacap.training.recipe import Recipe
from qacap.training.run import train

SENTENCES = ["Tibbles waits for supper.", "Elevenses are served."]


class SentencePicker(Network):
    encoder_id = "thumbnail"
    encoded = 0

    def __init__(self, settings, runtime):
        self.settings = Settings()
        layers = torch.nn.Linear(3, 8), torch.nn.Dropout(0.1), torch.nn.Linear(8, len(SENTENCES))
        self.weights = torch.nn.Sequential(*layers)

    def encode(self, photo):
        SentencePicker.encoded += 1
        return torch.tensor(np.asarray(photo.resize((4, 4))) / 64 - 2).float().view(16, 3)

    def predict(self, features, captions, contexts=()):
        targets = torch.tensor([SENTENCES.index(texts[0]) for texts in captions])
        return Prediction(self.weights[0](features), self.weights(features).mean(1), targets)

    def decode(self, features, contexts=()):
        return [qacap.Caption(SENTENCES[at]) for at in self.weights(features).mean(1).argmax(1)]


@pytest.fixture
def recipe(data_folder, monkeypatch, tmp_path):
    monkeypatch.setenv("QACAP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(FAMILIES, "picker", SentencePicker)
    monkeypatch.setattr(SentencePicker, "encoded", 0)
    common = {"family": "picker", "data": [data_folder], "epochs": 60, "learning_rate": 0.05}
    return lambda **changes: Recipe(**common | changes)


def test_every_method_learns_and_each_gives_its_own_weights(recipe, photos, tmp_path):
    methods = [{}] + [
        {"augment": True, "consistency": name, "consistency_weight": 0.1}
        for name in ("none", "latent", "logit", "label")
    ]
    fingerprints = set()
    for number, method in enumerate(methods):
        train(recipe(**method), tmp_path / str(number))
        captioner = TrainedCaptioner(tmp_path / str(number))
        assert [captioner.caption(photos[name]).text for name in ("Cat", "Coffee")] == SENTENCES
        fingerprints.add(captioner.fingerprint)
    assert len(fingerprints) == len(methods)


def test_features_are_computed_once_until_the_photo_changes(recipe, photos, data_folder, tmp_path):
    train(recipe(), tmp_path / "first")
    train(recipe(seed=1), tmp_path / "second")
    assert SentencePicker.encoded == 2
    photos["Rocket"].save(data_folder / "train" / "Cat.jpg")
    train(recipe(), tmp_path / "third")
    assert SentencePicker.encoded == 3


def test_an_interrupted_run_resumes_only_as_itself(recipe, tmp_path, monkeypatch):
    chosen = recipe(augment=True, noisy_views=2, batch_size=1, epochs=5)
    train(chosen, tmp_path / "whole")
    predict, budget = SentencePicker.predict, iter(range(7))
    with monkeypatch.context() as patch:
        patch.setattr("qacap.training.stage.SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(SentencePicker, "predict", lambda *call: (next(budget), predict(*call))[1])
        with pytest.raises(StopIteration):
            train(chosen, tmp_path / "cut")
    with pytest.raises(qacap.QacapError, match="unfinished run with another recipe"):
        train(recipe(), tmp_path / "cut")
    train(chosen, tmp_path / "cut")
    assert (
        TrainedCaptioner(tmp_path / "cut").fingerprint
        == TrainedCaptioner(tmp_path / "whole").fingerprint
    )


def test_nothing_in_the_output_folder_is_overwritten(recipe, tmp_path):
    train(recipe(), tmp_path / "out")
    with pytest.raises(qacap.QacapError, match="holds another checkpoint"):
        train(recipe(seed=1), tmp_path / "out")
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(qacap.QacapError, match="has its own README"):
        train(recipe(), tmp_path)


def test_an_unreadable_photo_is_named_and_counted(recipe, data_folder, tmp_path, caplog):
    (data_folder / "train" / "Cat.jpg").write_bytes(b"")
    assert train(recipe(), tmp_path / "out") == 1
    assert "Cat.jpg: The file is empty." in caplog.text
