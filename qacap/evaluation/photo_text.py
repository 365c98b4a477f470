"""The text in a data set's photos, which can support a name or a number in a caption."""

from pathlib import Path

from qacap.evidence.stored_readings import stored_reading


class PhotoTexts:
    """Reads each photo as it was taken, when first asked, and remembers which it has read."""

    def __init__(self) -> None:
        self.read_so_far: dict[Path, list[str]] = {}

    def lines(self, photo: Path) -> list[str]:
        """The lines of print in the photo, and then the content of its barcodes."""
        if photo not in self.read_so_far:
            reading = stored_reading(photo)
            lines, codes = (each.text for each in reading.lines), (c.text for c in reading.codes)
            self.read_so_far[photo] = [*lines, *codes]
        return self.read_so_far[photo]
