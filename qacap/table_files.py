"""The former home of `qacap.tables`, until its last users have moved."""

from qacap.tables import FORMULA, latex_text

__all__ = ["FORMULA", "latex_text"]
