import json

import pytest

from qacap.data import read_split


@pytest.fixture
def write(tmp_path):
    """Write a file under tmp_path: bytes and text as they are, anything else as JSON."""

    def write_file(name, content=""):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    return write_file


@pytest.fixture
def listed(tmp_path):
    """Read a split of tmp_path as a dict from relative path to captions."""
    return lambda split: {
        photo.path.relative_to(tmp_path).as_posix(): photo.captions
        for photo in read_split(tmp_path, split)
    }
