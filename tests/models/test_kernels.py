import os
import subprocess
import sys

import pytest
import torch

from qacap.models.runtime.kernels import (
    coarse_int8_linear,
    int8_linear,
    packed_linear,
    plain_linear,
    quantize,
)
from qacap.models.runtime.precision import Runtime
from qacap.models.runtime.tensor_cache import cached_tensors

needs_x86 = pytest.mark.skipif(
    Runtime.best().decoder != "int8", reason="the tuned path is for x86 CPUs"
)


@needs_x86
def test_int8_keeps_the_rest_of_a_row_beside_an_outlier():
    torch.manual_seed(0)
    weight, inputs = torch.randn(64, 256), torch.randn(2, 3, 256)
    inputs[..., 0], weight[:, 1], inputs[..., 1], inputs[1, 1] = 10, 40, 0, 0
    exact = inputs @ weight.T
    assert (int8_linear(**quantize(weight))(inputs) - exact).norm() < 0.02 * exact.norm()


@needs_x86
@pytest.mark.parametrize("gelu", [False, True])
def test_one_digit_stays_close_to_the_plain_result(gelu):
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(64, 256), 9 * torch.randn(64), torch.randn(6, 256)
    inputs[:, 0] = 30
    exact = plain_linear(weight, bias, gelu)(inputs)
    coarse = coarse_int8_linear(**quantize(weight), bias=bias, gelu=gelu)(inputs)
    assert (coarse - exact).norm() < 0.02 * exact.norm()


@needs_x86
def test_int8_does_not_overflow_without_vnni_and_bf16_is_then_off():
    program = (
        "import torch; from qacap.models.runtime.kernels import *\n"
        "from qacap.models.runtime.precision import *\n"
        "from qacap.models.runtime.kernels import _spread\n"
        "ones = _spread(torch.ones(64, 256))\n"
        "print(Runtime.best().encoder, round(float(int8_linear(**quantize(ones))(ones).min())))"
    )
    avx2 = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=avx2, text=True)
    assert printed.split() == ["int8", "256"]


@needs_x86
@pytest.mark.parametrize("gelu", [False, True])
def test_packed_weights_give_the_plain_result(gelu):
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(48, 32), torch.randn(48), torch.randn(5, 32)
    expected = plain_linear(weight, bias, gelu)(inputs)
    torch.testing.assert_close(packed_linear(weight, bias, gelu)(inputs), expected)


def test_a_conversion_is_done_once_and_again_only_if_its_file_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("QACAP_CACHE", str(tmp_path))
    results = iter(torch.arange(9))

    def read():
        return cached_tensors("a/b", lambda: {"value": next(results)})["value"]

    assert read() == read() == 0
    (tmp_path / "a" / "b.safetensors").write_bytes(b"cut")
    assert read() == read() == 1
