"""qacap on builds of torch that lack its fast operators, and beside other programs."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

import qacap
from qacap.models.families.smolvlm.network_settings import SmolVlmSettings
from qacap.models.runtime import fast_path, int8, precision
from qacap.models.runtime.precision import Runtime
from qacap.models.runtime.pretrained import PretrainedWeights

PACKAGE = Path(qacap.__file__).parent
needs_onednn = pytest.mark.skipif(
    not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN"
)


@pytest.fixture
def fresh_cpu(monkeypatch):
    """A computer without a GPU, on which no operator has been tried yet."""
    monkeypatch.setenv("QACAP_DEVICE", "cpu")
    monkeypatch.delenv("QACAP_PRECISION", raising=False)
    remembered = (
        fast_path.can_pack,
        fast_path.can_use_int8,
        fast_path.cpu_has_bf16,
        int8._rotation,
        precision._say_once_that_floats_are_used,
    )
    for function in remembered:
        function.cache_clear()
    yield
    for function in remembered:
        function.cache_clear()


def without_the_int8_product(patch):
    patch.setattr(torch.ops, "onednn", SimpleNamespace())


def without_onednn(patch):
    patch.setattr(torch.ops, "mkldnn", SimpleNamespace())


def with_an_operator_that_answers_wrongly(patch):
    right = torch.ops.onednn.qlinear_pointwise
    patch.setattr(torch.ops.onednn, "qlinear_pointwise", lambda *call: 2 * right(*call))


@needs_onednn
@pytest.mark.usefixtures("fresh_cpu")
@pytest.mark.parametrize(
    ("change_torch", "kernel"),
    [
        (without_the_int8_product, "packed"),
        (without_onednn, "plain"),
        (with_an_operator_that_answers_wrongly, "packed"),
    ],
)
def test_the_encoders_fall_back_to_floats(change_torch, kernel, monkeypatch, caplog):
    monkeypatch.setattr(precision, "_has_bf16", lambda device: False)
    change_torch(monkeypatch)
    runtime = Runtime.best()
    assert (runtime.encoder, runtime.decoder, Runtime.best()) == (kernel, "onnx-int8", runtime)
    assert ["plain float" in line for line in caplog.messages] == [True]

    settings = SmolVlmSettings()
    weights = PretrainedWeights(settings.backbone, settings.revision, runtime)
    language = "model.text_model.layers.0.self_attn.o_proj"
    vision = "model.vision_model.encoder.layers.0.self_attn.out_proj"
    for name, layer, bias in (
        (language, weights.decoder_linear(language), None),
        (vision, weights.encoder_linear(vision), weights.tensor(f"{vision}.bias")),
    ):
        weight = weights.tensor(f"{name}.weight")
        inputs = torch.linspace(-1, 1, 2 * weight.shape[1]).view(2, -1)
        exact = torch.nn.functional.linear(inputs, weight, bias)
        assert (layer(inputs) - exact).norm() < 0.01 * exact.norm()


@needs_onednn
@pytest.mark.usefixtures("fresh_cpu")
def test_working_operators_are_chosen_in_silence_and_draw_no_random_numbers(caplog):
    before = torch.random.get_rng_state()
    assert (Runtime.best().decoder, Runtime.best(training=True).decoder) == ("onnx-int8", "plain")
    assert torch.equal(torch.random.get_rng_state(), before)
    assert not caplog.messages


def test_a_gpu_gets_plain_kernels_and_no_warning(monkeypatch, caplog):
    gpu = torch.device("mps")
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available: gpu)
    assert Runtime.best() == Runtime(gpu, torch.float32, "plain", "plain")
    assert not caplog.messages


def test_the_cpu_can_be_chosen_without_asking_torch_for_a_gpu(monkeypatch):
    monkeypatch.delattr(torch.accelerator, "current_accelerator")
    monkeypatch.setenv("QACAP_DEVICE", "CPU")
    assert Runtime.best().device.type == "cpu"
    monkeypatch.setenv("QACAP_DEVICE", "tpu")
    with pytest.raises(qacap.QacapError, match="must be cpu"):
        Runtime.best()


def private_torch_names(source):
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute):
            # Without a call's arguments, which the walk reaches on their own.
            names.append(re.sub(r"\(.*\)", "", ast.unparse(node)))
        elif isinstance(node, ast.Import):
            names += [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{each.name}" for each in node.names]
    return [
        name
        for name in names
        if name.startswith("torch.")
        for parts in [name.split(".")]
        if parts[1] == "ops" or any(each[0] == "_" and each[-2:] != "__" for each in parts if each)
    ]


def test_only_the_runtime_package_uses_private_torch_operators():
    assert private_torch_names("from torch import ops; import torch._C") == [
        "torch.ops",
        "torch._C",
    ]
    assert private_torch_names("torch.zeros(self._size).shape") == []
    users = {
        file.parent for file in PACKAGE.rglob("*.py") if private_torch_names(file.read_bytes())
    }
    assert users == {PACKAGE / "models" / "runtime"}


def printed_by(program, **variables):
    others = {k: v for k, v in os.environ.items() if "OMP_" not in k and "KMP_" not in k}
    command = [sys.executable, "-c", program]
    return subprocess.check_output(
        command, env=others | variables, text=True, stderr=subprocess.STDOUT
    )


def test_openmp_itself_reports_that_waiting_threads_sleep():
    report = printed_by("import qacap, torch", OMP_DISPLAY_ENV="VERBOSE")
    # GNU's OpenMP says PASSIVE even by default, when it spins 300,000 times.
    assert "GOMP_SPINCOUNT = '10000'" in report if "GOMP_" in report else "PASSIVE" in report


def test_a_users_own_openmp_setting_is_kept(monkeypatch):
    monkeypatch.setattr(os, "environ", {"OMP_WAIT_POLICY": "ACTIVE"})
    qacap.threads.let_idle_threads_sleep()
    assert os.environ == {"OMP_WAIT_POLICY": "ACTIVE"}
