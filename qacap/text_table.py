"""The former home of `qacap.tables`, until its last users have moved."""

from qacap.tables import Table, file_stem, one_line

__all__ = ["Table", "file_stem", "one_line"]
