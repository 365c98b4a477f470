"""Training SmolVLM's vision encoder on a quarter of each tile."""

import pytest
import torch

from qacap import QacapError
from qacap.models.families.smolvlm.network import SmolVlmNetwork
from qacap.models.runtime.precision import Runtime
from qacap.models.tiles import as_tiles
from qacap.training.recipe import Recipe


@torch.no_grad()
def test_a_window_reads_its_own_pixels_alone_and_knows_its_place(photos):
    encoder = SmolVlmNetwork({"vision_rank": 1}, Runtime.best()).adaptable_encoder
    top_right, bottom_left = encoder.in_window((0, 0.99)), encoder.in_window((0.99, 0))
    cat, moved = as_tiles([photos["Cat"]], 512), torch.zeros(1, 512, 512, 3, dtype=torch.uint8)
    moved[:, :256, 256:] = moved[:, 256:, :256] = cat[:, :256, 256:]
    wanted = top_right.frozen(cat).features
    assert wanted.shape == (1, 16, 960)
    assert torch.equal(top_right.adapted(moved).features, wanted)
    assert not torch.allclose(bottom_left.adapted(moved).features, wanted, atol=0.1)


def test_the_language_models_losses_are_refused_on_windows():
    phase = {"steps": 1, "windows": True, "consistency": "label"}
    with pytest.raises(QacapError, match="need whole photos"):
        Recipe.parse({"encoder": [phase]}, "recipe")
