from pathlib import Path

import pytest

from qacap import QacapError
from qacap.models.checkpoint import Checkpoint, find_checkpoint
from qacap.training.recipe import Recipe, read_recipe

RECIPES = Path(__file__).parents[2] / "scripts" / "recipes"


@pytest.mark.parametrize(
    "pair",
    [("baseline", "dualnet"), ("trial-baseline", "trial-dualnet"), ("aoanet", "aoanet-dualnet")],
)
def test_a_pairs_recipes_differ_only_in_the_method(pair):
    method = dict.fromkeys(("augment", "consistency", "consistency_weight", "restorer_views"), True)
    method["network"] = {"restorer_width"}
    first, second = (read_recipe(RECIPES / f"{name}.toml") for name in pair)
    assert first.model_dump(exclude=method) == second.model_dump(exclude=method)


@pytest.mark.parametrize("name", ["baseline", "dualnet", "aoanet", "aoanet-dualnet"])
def test_the_shipped_weights_came_from_their_recipe(name):
    recorded = Checkpoint.read(find_checkpoint(name)).config.training["recipe"]
    assert Recipe(**recorded) == read_recipe(RECIPES / f"{name}.toml")


def test_the_robust_dualnet_takes_no_step_on_captions_that_its_baseline_does_not():
    dualnet = read_recipe(RECIPES / "robust" / "dualnet.toml")
    assert Path(dualnet.start_from).resolve() == RECIPES.parents[1] / "runs" / "baseline"
    assert [dualnet.epochs, *(phase.caption_weight for phase in dualnet.encoder)] == [0, 0, 0]


def test_the_papers_recipe_has_its_schedule():
    recipe = read_recipe(RECIPES / "paper.toml")
    assert (recipe.epochs, recipe.learning_rate, recipe.late_learning_rate) == (40, 2e-4, 2e-5)


def test_a_recipe_as_notepad_saves_it(tmp_path):
    text = (
        '\ufeffaugment = true\r\n\r\nConsistency = "Label"\r\nlearning-rate = 0.1\r\ndata = "mine"'
    )
    (tmp_path / "r.toml").write_bytes(text.encode())
    recipe = read_recipe(tmp_path / "r.toml")
    assert (recipe.consistency, recipe.learning_rate) == ("label", 0.1)
    assert recipe.data == [tmp_path / "mine"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("epoch = 3", "epoch: unknown setting"),
        ("epochs = 0", "epochs: .*greater than or equal to 1"),
        ("epochs = 1\nEpochs = 2", "epochs is set twice"),
        ("learning_rate = nan", "learning_rate: .*finite"),
        ('consistency = "label"', "needs augment = true"),
        ('consistency = "labels"', "'latent', 'logit', 'label' or 'distillation'"),
        ("late_epochs = 1", "fewer than epochs"),
        ("epochs: 3", "not valid TOML.*line 1"),
    ],
)
def test_a_wrong_recipe_is_explained(tmp_path, text, cause):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(QacapError, match=cause):
        read_recipe(tmp_path / "r.toml")
