import os
import subprocess
import sys

import pytest
import torch

from qacap.models.encoders import siglip
from qacap.models.runtime.fast_path import cpu_has_bf16
from qacap.models.runtime.int8 import hadamard_matrix, int8_linear, quantize
from qacap.models.runtime.kernels import packed_linear, plain_linear
from qacap.models.runtime.precision import Runtime
from qacap.models.runtime.pretrained import PretrainedWeights
from qacap.models.runtime.tensor_cache import cached_tensors

# Not `fast_path`'s own trial, which would skip these tests for a kernel that has gone wrong.
needs_onednn = pytest.mark.skipif(
    not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN"
)
needs_bf16 = pytest.mark.skipif(not cpu_has_bf16(), reason="this processor has no bf16")


def relative_error(result, exact):
    return (result - exact).norm() / exact.norm()


@needs_onednn
@pytest.mark.parametrize("gelu", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, pytest.param(torch.bfloat16, marks=needs_bf16)])
def test_activations_rounded_once_stay_close_to_the_plain_result(gelu, dtype):
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(64, 256), 9 * torch.randn(64), torch.randn(6, 256)
    inputs[:, 0] = 30
    coarse = int8_linear(**quantize(weight), bias=bias.to(dtype), gelu=gelu)(inputs)
    assert relative_error(coarse, plain_linear(weight, bias, gelu)(inputs)) < 0.02


@needs_onednn
@needs_bf16
def test_activations_that_fill_a_byte_do_not_wrap_round():
    sizes = torch.cat([torch.linspace(1, 2, 500), torch.linspace(-1, -2, 500)])[:, None]
    even = hadamard_matrix().sum(0)  # all ones once it is rotated
    product = int8_linear(**quantize(even.repeat(16, 1)), bias=torch.zeros(16).bfloat16())
    torch.testing.assert_close(product(sizes * even)[:, :1].float(), 64 * sizes, rtol=0.02, atol=0)


@needs_onednn
def test_int8_does_not_overflow_without_vnni_and_bf16_is_then_off():
    program = (
        "import torch; from qacap.models.runtime import int8, precision\n"
        "ones = (torch.ones(256, 64) @ int8.hadamard_matrix()).view(64, 256)\n"
        "product = int8.int8_linear(**int8.quantize(ones), bias=torch.zeros(64))(ones)\n"
        "print(precision.Runtime.best().encoder, round(float(product.min())))"
    )
    avx2 = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=avx2, text=True)
    assert printed.split() == ["int8", "256"]


@needs_onednn
@pytest.mark.parametrize("gelu", [False, True])
def test_packed_weights_give_the_plain_result(gelu):
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(48, 32), torch.randn(48), torch.randn(5, 32)
    expected = plain_linear(weight, bias, gelu)(inputs)
    torch.testing.assert_close(packed_linear(weight, bias, gelu)(inputs), expected)


@needs_onednn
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


@pytest.mark.parametrize("mapped", [False, True])
def test_a_conversion_is_done_once_and_again_only_if_its_file_is_damaged(
    mapped, tmp_path, monkeypatch
):
    monkeypatch.setenv("QACAP_CACHE", str(tmp_path))
    results = iter(torch.arange(9))

    def read():
        return cached_tensors("a/b", lambda: {"value": next(results)}, mapped)["value"]

    assert read() == read() == 0
    (tmp_path / "a" / "b.safetensors").write_bytes(b"cut")
    assert read() == read() == 1
