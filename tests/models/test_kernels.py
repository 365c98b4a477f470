import os
import subprocess
import sys

import pytest
import torch

from qacap.models.encoders import siglip
from qacap.models.runtime.int8 import coarse_int8_linear, int8_linear, quantize, quantize_balanced
from qacap.models.runtime.kernels import packed_linear, plain_linear
from qacap.models.runtime.precision import Runtime
from qacap.models.runtime.pretrained import PretrainedWeights
from qacap.models.runtime.tensor_cache import cached_tensors

# Not `fast_path`'s own trial, which would skip these tests for a kernel that has gone wrong.
needs_fbgemm = pytest.mark.skipif(
    "fbgemm" not in torch.backends.quantized.supported_engines, reason="this torch has no FBGEMM"
)


def relative_error(result, exact):
    return (result - exact).norm() / exact.norm()


@needs_fbgemm
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("activation", "weight_column"),
    [(100, 0), (0, 40), (300, 1)],
    ids=["an unread activation", "an unused weight", "an activation that is read"],
)
def test_int8_keeps_the_rest_of_a_row_beside_an_outlier(seed, activation, weight_column):
    torch.manual_seed(seed)
    weight, inputs = torch.randn(64, 256), torch.randn(2, 3, 256)
    inputs[..., 0], weight[:, 0], inputs[1, 1] = activation, weight_column, 0
    result = int8_linear(**quantize_balanced(weight))(inputs)
    # Rounding ordinary weights to 8 bits costs 0.007 by itself.
    assert relative_error(result, inputs @ weight.T) < 0.012


@needs_fbgemm
def test_the_low_part_makes_the_rounding_of_activations_negligible():
    torch.manual_seed(0)
    multiply = int8_linear(**quantize_balanced(torch.randn(64, 256)))
    rounded_weight, inputs = multiply(torch.eye(256)), torch.randn(6, 256)
    assert relative_error(multiply(inputs), inputs @ rounded_weight) < 0.001


@needs_fbgemm
@pytest.mark.parametrize("gelu", [False, True])
def test_activations_rounded_once_stay_close_to_the_plain_result(gelu):
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(64, 256), 9 * torch.randn(64), torch.randn(6, 256)
    inputs[:, 0] = 30
    coarse = coarse_int8_linear(**quantize(weight), bias=bias, gelu=gelu)(inputs)
    assert relative_error(coarse, plain_linear(weight, bias, gelu)(inputs)) < 0.02


@needs_fbgemm
def test_int8_does_not_overflow_without_vnni_and_bf16_is_then_off():
    program = (
        "import torch; from qacap.models.runtime import int8, precision\n"
        "ones = int8._rotate(torch.ones(64, 256))\n"
        "product = int8.int8_linear(**int8.quantize_balanced(ones))(ones)\n"
        "print(precision.Runtime.best().encoder, round(float(product.min())))"
    )
    avx2 = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=avx2, text=True)
    assert printed.split() == ["int8", "256"]


@needs_fbgemm
@pytest.mark.parametrize("gelu", [False, True])
def test_packed_weights_give_the_plain_result(gelu):
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(48, 32), torch.randn(48), torch.randn(5, 32)
    expected = plain_linear(weight, bias, gelu)(inputs)
    torch.testing.assert_close(packed_linear(weight, bias, gelu)(inputs), expected)


@needs_fbgemm
@pytest.mark.parametrize(("kernel", "tolerance"), [("packed", 1e-5), ("int8", 0.03)])
def test_a_fast_encoder_layer_passes_the_plain_ones_gradient(kernel, tolerance):
    torch.manual_seed(0)
    inputs, wanted = torch.randn(1, 5, 768, requires_grad=True), torch.randn(1, 5, 3072)

    def gradient(kernel):
        runtime = Runtime(torch.device("cpu"), torch.float32, kernel)
        weights = PretrainedWeights(siglip.REPO, siglip.REVISION, runtime)
        layer = weights.encoder_linear("vision_model.encoder.layers.3.mlp.fc1")
        return torch.autograd.grad(layer(inputs), inputs, wanted)[0]

    assert relative_error(gradient(kernel), gradient("plain")) < tolerance


def test_a_conversion_is_done_once_and_again_only_if_its_file_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("QACAP_CACHE", str(tmp_path))
    results = iter(torch.arange(9))

    def read():
        return cached_tensors("a/b", lambda: {"value": next(results)})["value"]

    assert read() == read() == 0
    (tmp_path / "a" / "b.safetensors").write_bytes(b"cut")
    assert read() == read() == 1
