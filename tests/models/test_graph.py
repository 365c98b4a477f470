"""The ONNX graph's 8-bit product. test_against_stock.py checks the whole graph."""

import onnx.parser
import pytest
import torch

from qacap.models.families.smolvlm.language_model import FUNCTIONS, HEADER
from qacap.models.runtime.int8 import hadamard_matrix, quantize_balanced
from qacap.models.runtime.onnx_sessions import open_session


def multiply(inputs, weight):
    model = onnx.parser.parse_model(f"""{HEADER}
        product (
            float[?,?,?] inputs, int8[?,?] weight, float[?] scales, float[?] column_scales,
            float[?,?] hadamard
        ) => (float[?,?,?] outputs) {{
            outputs = qacap.Linear (inputs, weight, scales, column_scales, hadamard)
        }}
        {FUNCTIONS.read_text()}""")
    given = quantize_balanced(weight) | {"inputs": inputs, "hadamard": hadamard_matrix()}
    session = open_session(model.SerializeToString())
    return torch.from_numpy(session.run(None, {k: v.numpy() for k, v in given.items()})[0])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("activation", "weight_column"),
    [(100, 0), (0, 40), (300, 1)],
    ids=["an unread activation", "an unused weight", "an activation that is read"],
)
def test_the_rest_of_a_row_is_kept_beside_an_outlier(seed, activation, weight_column):
    torch.manual_seed(seed)
    weight, inputs = torch.randn(64, 256), torch.randn(2, 3, 256)
    inputs[..., 0], weight[:, 0], inputs[1, 1] = activation, weight_column, 0
    exact = inputs @ weight.T
    # With no outlier, 8-bit weights cost 0.007 and 7-bit activations 0.014: together, 0.016.
    assert (multiply(inputs, weight) - exact).norm() < 0.025 * exact.norm()


def test_the_largest_weights_and_activations_do_not_overflow():
    ones = (torch.ones(256, 64) @ hadamard_matrix()).view(64, 256)
    product = multiply(ones[None], ones)
    torch.testing.assert_close(product, torch.full_like(product, 256))
