"""Finding the photo that a table names, though a spreadsheet or a person has respelt the name."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from unicodedata import normalize

from qacap.data.table.cells import is_rounded_number, name_key
from qacap.errors import QacapError


class PhotoNames:
    """A listing of photos, each given as a relative path with forward slashes."""

    def __init__(self, files: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for file in files:
            loose = _loose(file)
            stem = name_key(loose.stem)
            for key in {loose.name, loose.stem, stem, stem + loose.suffix}:
                self._by_name[key].append(file)

    def find(self, name: str) -> str | None:
        """Return the file that a name means, even without its folder, suffix or first zeros."""
        wanted = _loose(name)
        named = self._by_name.get(wanted.name) or self._by_name.get(name_key(wanted.name), [])
        matches = [
            file
            for file in named
            if _one_ends_the_other(_loose(file).parent.parts, wanted.parent.parts)
        ]
        typed = normalize("NFC", name).replace("\\", "/").removeprefix("./")
        matches = (
            [file for file in matches if normalize("NFC", file) == typed]
            or [file for file in matches if _loose(file).name == wanted.name]
            or matches
        )
        if len(matches) > 1:
            raise QacapError(f"{name} could be {matches[0]} or {matches[1]}. Give its whole path.")
        if not matches and is_rounded_number(name):
            raise QacapError(
                f"{name} is a photo's name that a spreadsheet has rounded. Write the name with its "
                "suffix, such as .jpg, so that it stays text."
            )
        return matches[0] if matches else None


def _loose(name: str) -> PurePosixPath:
    # macOS stores an accent apart from its letter, and spreadsheets do not.
    return PurePosixPath(normalize("NFC", name).casefold().replace("\\", "/"))


def _one_ends_the_other(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    return all(a == b for a, b in zip(reversed(first), reversed(second), strict=False))
