"""The whole of what was read in a photo, as every page words it."""

from qacap.reading import PhotoReading


def reading_as_lines(reading: PhotoReading | None) -> list[str]:
    """They are a stranger's text."""
    return reading.text.splitlines() if reading else []
