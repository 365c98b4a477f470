import os
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from qacap.models.checkpoint import WEIGHTS_FILE, Checkpoint
from qacap.training.recipe import read_recipe
from qacap.training.run import train


@pytest.mark.skipif(torch.accelerator.is_available(), reason="needs a machine with no GPU")
def test_two_processes_reach_the_loss_and_weights_of_one(
    tiny_aoanet, captioned_folder, tmp_path, monkeypatch
):
    """The shares have unequal captions, and the last batch leaves one process with nothing."""
    monkeypatch.setenv("QACAP_PRECISION", "fp32")
    method = f"augment = true\nconsistency = 'latent'\ndata = '{captioned_folder}'\n"
    tiny_aoanet.write_text(method + tiny_aoanet.read_text())
    train(read_recipe(tiny_aoanet), tmp_path / "one")
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = ["-m", "qacap", "train", tiny_aoanet, "--output", tmp_path / "two"]
    subprocess.run([*launcher, *local, *command], check=True, env=os.environ, timeout=300)

    one, two = (Checkpoint.read(tmp_path / name).config.training for name in ("one", "two"))
    assert (one["processes"], two["processes"], two["steps"]) == (1, 2, 6)
    assert two["last_loss"] == pytest.approx(one["last_loss"], rel=1e-3)
    weights = (load_file(tmp_path / name / WEIGHTS_FILE) for name in ("one", "two"))
    torch.testing.assert_close(
        *(each["decoder.output.weight"] for each in weights), atol=1e-3, rtol=0
    )
