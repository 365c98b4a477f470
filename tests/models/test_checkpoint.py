import hashlib
import json
import shutil

import pytest

import qacap
from qacap.models.checkpoint import find_checkpoint


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(find_checkpoint("dualnet"), tmp_path / "mine")


def test_the_fingerprint_is_the_weights_sha256(folder, pair):
    expected = hashlib.sha256((folder / "weights.safetensors").read_bytes()).hexdigest()
    assert qacap.load(folder).fingerprint == pair[1].fingerprint == expected
    assert pair[0].fingerprint != expected


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2, "novelty": 1}, "format 2.*Upgrade qacap"),
        ({"family": "other"}, "Unknown family"),
        ({"network": {"rank": 3}}, "does not match its config"),
    ],
)
def test_a_config_that_cannot_be_used_is_explained(folder, change, cause):
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(qacap.QacapError, match=cause):
        qacap.load(folder)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("weights.safetensors", b"cut", "damaged"),
        ("config.json", b"{", "not valid JSON"),
        ("config.json", b"{}", "not a qacap checkpoint"),
    ],
)
def test_a_damaged_file_is_explained(folder, name, content, cause):
    (folder / name).write_bytes(content)
    with pytest.raises(qacap.QacapError, match=cause):
        qacap.load(folder)
