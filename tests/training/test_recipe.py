from pathlib import Path

import pytest
from safetensors.torch import load

from qacap import QacapError
from qacap.models.checkpoint import DEFAULT_PAIR, Checkpoint, find_checkpoint
from qacap.training.recipe import Recipe, read_recipe

RECIPES = Path(__file__).parents[2] / "scripts" / "recipes"


@pytest.mark.parametrize(
    "pair",
    [
        ("baseline", "dualnet"),
        ("aoanet", "aoanet-dualnet"),
        ("aoanet", "robust/aoanet-dualnet"),
    ],
)
def test_a_pairs_recipes_differ_only_in_the_method(pair):
    keys = ("augment", "noise", "consistency", "consistency_weight", "restorer_views")
    method = dict.fromkeys(keys, True)
    method["network"] = {"restorer_width"}
    first, second = (read_recipe(RECIPES / f"{name}.toml") for name in pair)
    assert first.model_dump(exclude=method) == second.model_dump(exclude=method)


@pytest.mark.parametrize(
    "recipe", ["vizwiz-baseline", "vizwiz-dualnet", "aoanet", "aoanet-dualnet"]
)
def test_the_shipped_weights_came_from_their_recipe(recipe):
    record = Checkpoint.read(find_checkpoint(recipe.removeprefix("vizwiz-"))).config.training
    given = read_recipe(RECIPES / f"{recipe}.toml")
    models = given.model_dump(include={"start_from", "encoder_from"})
    assert Recipe(**record["recipe"], **models).choices() == given.choices()


def test_the_shipped_dualnet_has_exactly_its_baselines_language_adapter():
    baseline, dualnet = (load(Checkpoint.read(find_checkpoint(m)).weights) for m in DEFAULT_PAIR)
    assert {name for name in dualnet if not name.startswith("vision.")} == baseline.keys()
    assert all(dualnet[name].equal(weight) for name, weight in baseline.items())


@pytest.mark.parametrize(
    ("name", "start"), [("dualnet-features", "baseline"), ("dualnet", "dualnet-features")]
)
def test_the_robust_dualnet_takes_no_step_on_captions_that_its_baseline_does_not(name, start):
    recipe = read_recipe(RECIPES / "robust" / f"{name}.toml")
    assert Path(recipe.start_from).resolve() == RECIPES.parents[1] / "runs" / start
    assert [recipe.epochs, *(phase.caption_weight for phase in recipe.encoder)] == [0, 0]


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
        ("learning_rate = nan", "learning_rate must be a number"),
        ('consistency = "label"', "needs augment = true"),
        ('consistency = "labels"', "'latent', 'logit', 'label' or 'distillation'"),
        ("late_epochs = 1", "fewer than epochs"),
        ('encoder_from = "dualnet"', "needs start_from, and epochs = 0"),
        ("epochs: 3", "not valid TOML.*line 1"),
    ],
)
def test_a_wrong_recipe_is_explained(tmp_path, text, cause):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(QacapError, match=cause):
        read_recipe(tmp_path / "r.toml")
