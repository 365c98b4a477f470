"""The former home of `figure`, until its last user has moved."""

from qacap.tables import figure

__all__ = ["figure"]
