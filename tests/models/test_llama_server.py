"""`api:` against llama.cpp's own server.

QACAP_TEST_GGUF names a folder with one vision model as two GGUF files: its weights, and its
projector, whose name starts with `mmproj`. llama.cpp's convert_hf_to_gguf.py makes them from
HuggingFaceTB/SmolVLM-256M-Instruct, the second with `--mmproj`. First set `size.longest_edge` to
512 in its preprocessor_config.json. Otherwise the server cuts the photo into many tiles, which
takes minutes on a CPU.

    micromamba create -p ~/llama -c conda-forge llama.cpp
    PATH=~/llama/bin:$PATH QACAP_TEST_GGUF=FOLDER pytest tests/models/test_llama_server.py
"""

import os
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

import qacap
from qacap.models.loading import load_captioner
from tests.support.ports import free_port

KEY = "sk-0123456789abcdef"
MODEL_FOLDER = os.environ.get("QACAP_TEST_GGUF")

pytestmark = pytest.mark.skipif(
    not (shutil.which("llama-server") and MODEL_FOLDER),
    reason="needs llama-server on the PATH, and a vision model's folder in QACAP_TEST_GGUF",
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    (projector,) = Path(MODEL_FOLDER).glob("mmproj*.gguf")
    (weights,) = set(Path(MODEL_FOLDER).glob("*.gguf")) - {projector}
    port, log = free_port(), tmp_path_factory.mktemp("llama") / "server.log"
    command = ["llama-server", "--model", weights, "--mmproj", projector, "--api-key", KEY]
    command += ["--host", "127.0.0.1", "--port", str(port), "--ctx-size", "4096", "--threads", "1"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            while not is_ready(port):
                assert server.poll() is None, log.read_text()
                time.sleep(0.2)
            yield f"api:vision@http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_ready(port):
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False


def test_a_photo_is_described_with_a_confidence_for_each_word(model, photos, monkeypatch):
    monkeypatch.setenv("QACAP_API_KEY", KEY)
    caption = load_captioner(model).describe(photos["Cat"].resize((256, 256)))
    assert "cat" in caption.text.lower()
    assert [word.text for word in caption.words] == caption.text.split()
    assert 0 < caption.confidence < 1


def test_a_wrong_key_is_refused_with_advice(model, photos, monkeypatch):
    monkeypatch.setenv("QACAP_API_KEY", "sk-another-key")
    with pytest.raises(qacap.QacapError, match=r"answered 401.*QACAP_API_KEY"):
        load_captioner(model).describe(photos["Cat"])
