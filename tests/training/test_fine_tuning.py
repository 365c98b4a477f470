import pytest
import torch

import qacap
from qacap.models.trained import TrainedCaptioner
from qacap.training.loop import learning_rate
from qacap.training.recipe import Recipe
from qacap.training.run import train


def test_fine_tuning_keeps_what_was_learnt_and_adds_new_words(data_folder, tmp_path):
    start = {"family": "aoanet", "data": [data_folder], "start_from": "aoanet"}
    train(Recipe(**start, learning_rate=1e-9, network={"min_count": 1}), tmp_path / "tuned")
    old, new = (TrainedCaptioner(model).network for model in ("aoanet", tmp_path / "tuned"))
    assert "tibbles" in new.settings.vocabulary.removeprefix(old.settings.vocabulary)
    for name, rows in old.weights.state_dict().items():
        torch.testing.assert_close(new.weights.state_dict()[name][: len(rows)], rows)

    with pytest.raises(qacap.QacapError, match="another shape than aoanet"):
        train(Recipe(**start, network={"width": 16}), tmp_path / "narrow")
    with pytest.raises(qacap.QacapError, match="of the aoanet family"):
        train(Recipe(**start | {"family": "smolvlm"}), tmp_path / "other")


def test_too_few_captions_for_a_vocabulary_are_explained(data_folder, tmp_path):
    with pytest.raises(qacap.QacapError, match=r"Lower network\.min_count"):
        train(Recipe(family="aoanet", data=[data_folder]), tmp_path / "out")


def test_each_phase_has_its_own_peak():
    recipe = Recipe(epochs=40, late_epochs=15, learning_rate=2e-4, late_learning_rate=2e-5)
    rates = [learning_rate(recipe, step, 400) for step in range(400)]
    assert (max(rates[:250]), max(rates[250:])) == pytest.approx((2e-4, 2e-5), rel=0.02)
