from pathlib import Path

import pytest

from qacap import QacapError
from qacap.models.checkpoint import Checkpoint, find_checkpoint
from qacap.training.recipe import read_recipe

RECIPES = Path(__file__).parents[2] / "scripts" / "recipes"


def test_all_recipes_differ_only_in_the_method():
    method = {"augment", "consistency", "consistency_weight"}
    shared = {read_recipe(file).model_dump_json(exclude=method) for file in RECIPES.iterdir()}
    assert len(shared) == 1


@pytest.mark.parametrize("name", ["baseline", "dualnet"])
def test_the_shipped_weights_came_from_their_recipe(name):
    recorded = Checkpoint.read(find_checkpoint(name)).config.training["recipe"]
    assert recorded == read_recipe(RECIPES / f"{name}.toml").model_dump(exclude={"data"})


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
        ('consistency = "labels"', "'latent', 'logit' or 'label'"),
        ("epochs: 3", "not valid TOML.*line 1"),
    ],
)
def test_a_wrong_recipe_is_explained(tmp_path, text, cause):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(QacapError, match=cause):
        read_recipe(tmp_path / "r.toml")
