import numpy as np
import torch
from PIL import Image

from qacap.models.features import FeatureCache
from qacap.models.network import Restorer
from qacap.photos.noise import Noise
from qacap.training.recipe import Recipe
from qacap.training.restoration import fit_restorer


class Patches:
    encoder_id = "patches"
    encode_batch_size = 1

    def encode_batch(self, photos):
        return torch.stack(list(map(self.encode, photos)))

    def encode(self, photo):
        pixels = torch.tensor(np.asarray(photo.convert("L").resize((16, 16))) / 255).float()
        return pixels.view(4, 4, 4, 4).transpose(1, 2).reshape(16, 16)


def test_a_restorer_moves_noisy_features_towards_clean_ones(tmp_path):
    """Each patch is brighter at its top, so one that is upside down can be told."""
    rng, paths = np.random.default_rng(0), [tmp_path / f"{number}.png" for number in range(61)]
    for path in paths:
        stripes = np.tile([[200], [150], [100], [50]], (4, 16)) + rng.integers(20, size=(16, 16))
        Image.fromarray(stripes.astype(np.uint8)).save(path)
    torch.manual_seed(0)
    features, restorer = FeatureCache(Patches()), Restorer(16, 64)
    clean, flipped = (features.get(paths[-1], noise)[None] for noise in (None, Noise("flip")))
    assert torch.equal(restorer(flipped), flipped)

    fit_restorer(Recipe(restorer_views=6), restorer, features, paths[:-1])
    before = (flipped - clean).norm()
    assert (restorer(flipped) - clean).norm() < before / 2
    assert (restorer(clean) - clean).norm() < before / 10
