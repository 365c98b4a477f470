"""Naming splits, and choosing one for a photo that has none."""

import hashlib

from qacap.data.photo import Split
from qacap.errors import QacapError, SettingError

_SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "dev": "dev",
    "val": "dev",
    "valid": "dev",
    "validation": "dev",
    "test": "test",
}


class MissingSplitError(QacapError):
    """A sound data set that has no captions for a split. The message is the reason."""


def parse_split(name: str) -> Split:
    """Read a split's name in any case. val, valid and validation mean dev."""
    try:
        return _SPLIT_NAMES[name.strip().lower()]
    except KeyError:
        raise SettingError(f"{name!r} is not a split. Use train, dev (or val) or test.") from None


def split_by_name(file_name: str) -> Split:
    """Split 80:10:10 by name, so that adding photos never moves one to another split."""
    tenth = int(hashlib.sha256(file_name.encode()).hexdigest(), 16) % 10
    return "dev" if tenth == 0 else "test" if tenth == 1 else "train"
