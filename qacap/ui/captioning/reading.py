"""The whole of what was read in a photo, as every page words it."""

from qacap.reading import PhotoReading, TextLine


def reading_as_lines(reading: PhotoReading | None) -> list[str]:
    """The lines of print from top to bottom, and then the codes. They are a stranger's text."""
    if not reading:
        return []
    return [*map(_line, reading.lines), *(f"{c.format} code: {c.text}" for c in reading.codes)]


def _line(line: TextLine) -> str:
    is_unclear = not line.numbers_confirmed and any(map(str.isdigit, line.text))
    return f"{line.text} (numbers unclear)" if is_unclear else line.text
