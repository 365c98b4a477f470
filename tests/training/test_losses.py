from math import log, sqrt

import pytest
import torch

from qacap.models.network import Prediction
from qacap.training import losses
from qacap.training.recipe import Recipe

# Two tokens. Clean probabilities: (3/4, 1/4) and (1/2, 1/2). Noisy: (1/4, 3/4) and (1/2, 1/2).
TARGETS = torch.tensor([0, 1])
CLEAN = Prediction(
    latent=torch.tensor([[[0.0, 0.0], [2.0, 2.0]], [[1.0, 1.0], [1.0, 1.0]]]),
    logits=torch.tensor([[log(3), 0.0], [0.0, 0.0]]),
    targets=TARGETS,
)
NOISY = Prediction(
    latent=torch.tensor([[[4.0, 5.0], [4.0, 5.0]], [[1.0, 2.0], [1.0, 2.0]]]),
    logits=torch.tensor([[0.0, log(3)], [1.0, 1.0]]),
    targets=TARGETS,
)
CLEAN_ENTROPY = (log(4 / 3) + log(2)) / 2
NOISY_ENTROPY = (log(4) + log(2)) / 2
BY_HAND = {
    "none": 0,
    # Pooled, the first photo goes from (1, 1) to (4, 5) and the second from (1, 1) to (1, 2).
    "latent": (5 + 1) / 2,
    "logit": (sqrt(2) * log(3) + sqrt(2)) / 2,
    # Shifting both logits of the second token leaves its probabilities alone.
    "label": (sqrt(1 / 4 + 1 / 4) + 0) / 2,
    "distillation": (3 / 4 * log(3) + 1 / 4 * log(1 / 3) + 0) / 2,
}


def test_original_only_is_the_clean_cross_entropy():
    assert losses.total_loss(Recipe(), CLEAN, None).item() == pytest.approx(CLEAN_ENTROPY)


@pytest.mark.parametrize(("consistency", "expected"), BY_HAND.items())
def test_the_dual_loss_matches_values_worked_by_hand(consistency, expected):
    recipe = Recipe(augment=True, consistency=consistency, consistency_weight=0.5)
    total = CLEAN_ENTROPY + NOISY_ENTROPY + 0.5 * expected
    assert losses.total_loss(recipe, CLEAN, NOISY).item() == pytest.approx(total)


def test_distillation_moves_the_noisy_view_alone():
    clean, noisy = (each.logits.clone().requires_grad_() for each in (CLEAN, NOISY))
    views = (Prediction(CLEAN.latent, logits, TARGETS) for logits in (clean, noisy))
    losses.distillation(*views).backward()
    assert clean.grad is None
    assert noisy.grad[0].tolist() == pytest.approx([-1 / 4, 1 / 4])


@pytest.mark.parametrize(
    "loss", [losses.latent_consistency, losses.logit_consistency, losses.label_consistency]
)
def test_identical_views_give_a_zero_gradient_not_nan(loss):
    values = torch.ones(1, 2, 2, requires_grad=True)
    view = Prediction(values, values[0], TARGETS)
    loss(view, view).backward()
    assert values.grad.eq(0).all()
