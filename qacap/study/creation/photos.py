"""The photos that a study will hold and the folder that they are in, before any is opened."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar, get_args

from qacap.caption import Caption
from qacap.data import has_split, read_questions, read_split
from qacap.data.caption_file import PHOTO_COLUMN
from qacap.data.photo import CaptionedPhoto, Split
from qacap.data.photo_names import PhotoListing, photos_under
from qacap.data.questions import question_key
from qacap.data.references import is_reference_table
from qacap.data.table_file import open_table
from qacap.errors import QacapError

PHOTO_TEXTS = {"context": "context", "question": "question", "answer": "right_answer"}
"""The columns that are the same for all of a photo's rows, and where a planned photo keeps each."""
_DataSet = dict[Split, list[CaptionedPhoto]]
_Row = TypeVar("_Row")
_MOST_PROBLEMS_SHOWN = 10

log = logging.getLogger(__name__)


@dataclass
class PlannedPhoto:
    """One photo of a study that is not yet created, with all that its tables say of it."""

    file: str
    # For each condition, each system's caption. A model's come later.
    captions: dict[str, dict[str, Caption]] = field(default_factory=dict)
    context: str = ""
    question: str = ""
    right_answer: str = ""
    # People's captions or, in a study of answers, each person's answer.
    references: list[str] = field(default_factory=list)
    # Where the user named it, to start a message with.
    named_at: str = ""

    def set_text(self, column: str, text: str) -> None:
        """Take a cell of one of the `PHOTO_TEXTS`, unless an earlier row says otherwise."""
        earlier = getattr(self, PHOTO_TEXTS[column])
        key = question_key if column == "question" else str
        if text and earlier and key(earlier) != key(text):
            raise QacapError(
                f"{self.file} already has another {column}. For two {column}s, copy the photo "
                "under a second name."
            )
        setattr(self, PHOTO_TEXTS[column], earlier or text)


def systems_of(photos: Iterable[PlannedPhoto]) -> set[str]:
    """The systems whose captions these photos have so far."""
    return {name for photo in photos for row in photo.captions.values() for name in row}


def some_of(names: Sequence[str]) -> str:
    """The first few, for a message."""
    hidden = len(names) - _MOST_PROBLEMS_SHOWN
    return ", ".join(names[:_MOST_PROBLEMS_SHOWN]) + (f" and {hidden:,} more" if hidden > 0 else "")


class PhotoFolder:
    """Names are looked up in a listing, so no table can reach a file outside the folder."""

    def __init__(self, path: Path, for_questions: bool = False) -> None:
        if not path.is_dir():
            raise QacapError(f"The photo folder {path} does not exist.")
        self.path, self.for_questions = path, for_questions
        photos = photos_under(path)
        self.files = sorted(file.relative_to(path).as_posix() for file in photos)
        if not self.files:
            raise QacapError(f"There are no photos in {path}.")
        for file in self.files:
            if any("\ud800" <= each <= "\udfff" for each in file):
                raise QacapError(f"The name {file!a} in {path} is not valid text. Rename the file.")
        self.listing = PhotoListing(path, photos)

    def find(self, name: str) -> str:
        """The file that a table means, which may leave out its folder, suffix or letter case."""
        if (file := self.listing.find(name)) is None:
            raise QacapError(f"there is no photo {name} in {self.path}.")
        return file.relative_to(self.path).as_posix()

    def rows_about_it(self, rows: Sequence[_Row], name_of: Callable[[_Row], str]) -> Sequence[_Row]:
        """Questions and answers are published for a whole set, of which this may be a part."""
        if not self.for_questions:
            return rows
        own = [row for row in rows if self.listing.find(name_of(row))]
        if others := own and len(rows) - len(own):
            log.warning("Rows about photos that are not in the folder are left out: %d.", others)
        return own or rows

    def in_split(self, split: Split) -> list[str]:
        wanted = {photo.path.resolve() for photo in self._data_set.get(split, [])}
        return [file for file in self.files if (self.path / file).resolve() in wanted]

    def in_data_set(self) -> dict[Path, CaptionedPhoto]:
        """What a data set says of each photo, by its resolved path. Empty outside one."""
        splits = self._data_set.values()
        return {photo.path.resolve(): photo for photos in splits for photo in photos}

    @cached_property
    def _data_set(self) -> _DataSet:
        """The folder may be a data set, or its photo folder, such as vizwiz/val."""
        parent = self.path.resolve().parent
        if self.for_questions:
            return _read_questions(self.path) or _read_questions(parent)
        with suppress(OSError):
            # Any CSV file passes for a data set, and one beside the folder is seldom meant as one.
            if not is_reference_table(parent) and (data_set := _read_data_set(parent)):
                return data_set
        if is_reference_table(self.path) and any(map(_is_study_table, self.path.iterdir())):
            return {}
        return _read_data_set(self.path)


def _read_data_set(folder: Path) -> _DataSet:
    with suppress(QacapError):
        splits = [split for split in get_args(Split) if has_split(folder, split)]
        return {split: read_split(folder, split) for split in splits}
    return {}


def _read_questions(folder: Path) -> _DataSet:
    found = {}
    for split in get_args(Split):
        with suppress(QacapError, OSError):
            found[split] = read_questions(folder, split)
    return found


def _is_study_table(file: Path) -> bool:
    """Such a table holds systems' captions, which must not be taken for references."""
    with suppress(QacapError):
        is_text = file.suffix.lower() in (".csv", ".tsv", ".txt", ".jsonl")
        return is_text and bool(open_table(file, [PHOTO_COLUMN, ("system", "model")]).records)
    return False
