"""The losses of Yu et al. (2023), equations 1 to 7.

Each is a mean over tokens or photos, not the paper's sum, so that one lambda suits any batch.
"""

from collections.abc import Callable

from torch import Tensor
from torch.linalg import vector_norm
from torch.nn.functional import cross_entropy, kl_div

from qacap.models.network import Prediction
from qacap.training.recipe import Recipe

# A distance has no gradient at zero, where an untrained adapter starts.
_SMOOTH_BELOW = 0.1


def latent_consistency(clean: Prediction, noisy: Prediction) -> Tensor:
    # Cells are pooled first: after a flip or crop, the same cell shows something else.
    return _mean_distance(clean.latent.mean(dim=1), noisy.latent.mean(dim=1))


def logit_consistency(clean: Prediction, noisy: Prediction) -> Tensor:
    return _mean_distance(clean.logits, noisy.logits)


def label_consistency(clean: Prediction, noisy: Prediction) -> Tensor:
    return _mean_distance(clean.logits.softmax(-1), noisy.logits.softmax(-1))


def distillation(clean: Prediction, noisy: Prediction) -> Tensor:
    """An addition to the paper. The clean view teaches the noisy one, and is not pulled to it."""
    taught, teacher = noisy.logits.log_softmax(-1), clean.logits.detach().log_softmax(-1)
    return kl_div(taught, teacher, reduction="batchmean", log_target=True)


CONSISTENCY_LOSSES: dict[str, Callable[[Prediction, Prediction], Tensor]] = {
    "latent": latent_consistency,
    "logit": logit_consistency,
    "label": label_consistency,
    "distillation": distillation,
}


def total_loss(
    recipe: Recipe,
    clean: Prediction,
    noisy: Prediction | None,
    token_share: float = 1,
    photo_share: float = 1,
) -> Tensor:
    """The shares say how much of the batch this is, so that the parts add up to its loss."""
    loss = token_share * cross_entropy(clean.logits, clean.targets)
    if noisy is None:
        return loss
    loss = loss + token_share * cross_entropy(noisy.logits, noisy.targets)
    if recipe.consistency == "none":
        return loss
    share = photo_share if recipe.consistency == "latent" else token_share
    return loss + share * recipe.consistency_weight * CONSISTENCY_LOSSES[recipe.consistency](
        clean, noisy
    )


def feature_consistency(clean: Tensor, noisy: Tensor) -> Tensor:
    """Latent consistency with a frozen clean branch, for (photos, cells, width) cell by cell.

    Each photo's distance is relative to its features' size. As a distance and not its square, it
    holds a clean photo to its own features as firmly as it pulls a badly damaged one.
    """
    clean = clean.detach().float()
    squared = (noisy - clean).square().mean(dim=(1, 2)) / clean.square().mean(dim=(1, 2))
    return (squared + _SMOOTH_BELOW**2).sqrt().mean()


def _mean_distance(first: Tensor, second: Tensor) -> Tensor:
    distances: Tensor = vector_norm(first - second, dim=-1)
    return distances.mean()
