"""Questions about photos, with any answers that people gave: VizWiz-VQA's files, or a table."""

import logging
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from qacap.caption import checked_question
from qacap.data.caption_file import PHOTO_COLUMN, photo_columns
from qacap.data.cells import describe_missing, is_missing, is_nested, name_key
from qacap.data.coco import FileName, part_folder, read_json
from qacap.data.photo import CaptionedPhoto, Split
from qacap.data.photo_names import PhotoListing
from qacap.data.references import (
    ImageId,
    PhotoFinder,
    ReferenceFile,
    read_references,
    split_of,
    texts_in,
)
from qacap.data.saved_table import Row, SavedTable, column_key
from qacap.data.table_file import open_table
from qacap.data.vizwiz import PARTS, agreed_flaws, read_votes
from qacap.errors import QacapError, SettingError

# The official Annotations.zip has been unpacked into any of the last three.
_FOLDERS = ("questions", "Annotations", "annotations", "")
_TABLES = ("questions.csv", "questions.tsv", "questions.xlsx", "questions.jsonl")
_QUESTIONS = ("question", "questions", "query", "prompt")
_ANSWERS = re.compile(r"answers?\d*")
# The mark in 1.5 or 1/2 is part of the number.
_MEANINGFUL = re.compile(r"[^\W_]|(?<=\d)[.,/:](?=\d)")

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Answer:
    answer: str


@dataclass(slots=True)
class _Question:
    image: FileName
    question: str
    # The answers to the official test questions are not published.
    answers: list[_Answer] = field(default_factory=list)
    answer_type: str | None = None


@dataclass(frozen=True)
class ListedQuestion:
    """A row of a file of questions, with its photo or else why it cannot be asked."""

    image: str  # as the file spells it
    question: str
    photo: Path | QacapError


def question_key(question: str) -> str:
    """What all spellings of a question share, whatever their case, spaces and punctuation."""
    return "".join(_MEANINGFUL.findall(name_key(question)))


def question_file(folder: Path, split: Split) -> Path | None:
    """The file in which a data set has that split's questions, if it has any."""
    lists = (folder / each / f"{PARTS[split]}.json" for each in _FOLDERS)
    if listed := next(filter(_may_be_questions, lists), None):
        return listed
    tables = sorted(each for each in folder.glob("*") if _is_table(each) and each.is_file())
    if len(tables) > 1:
        raise QacapError(
            f"Both {tables[0]} and {tables[1].name} could hold the questions. Move or rename one."
        )
    return next(iter(tables), None)


def read_question_set(folder: Path, split: Split) -> Iterator[CaptionedPhoto]:
    """A question that cannot be asked is named and left out."""
    if (file := question_file(folder, split)) is None:
        raise QacapError(
            f"{folder} has no questions in its {split} split. It needs {PARTS[split]}.json from "
            f"VizWiz-VQA, in Annotations/ or questions/, or {_TABLES[0]} with the columns image, "
            "question and answer."
        )
    for photo in (_in_table if _is_table(file) else _in_vizwiz)(file, folder, split):
        try:
            yield replace(photo, question=checked_question(photo.question))
        except SettingError as error:
            log.warning("%s is left out. %s", photo.path.name, error)


def read_listed_questions(
    file: Path, photos: Collection[Path], folders: Collection[Path]
) -> list[ListedQuestion]:
    """The questions in a user's file, less those about photos that lie beside the chosen ones.

    `photos` are the chosen ones, and `folders` those in which they were named or found.
    """
    top = Path(os.path.commonpath([each.absolute() for each in folders]))
    typed = {photo.absolute(): photo for photo in photos}
    listing, chosen = PhotoListing(top, typed), {photo.resolve() for photo in photos}

    def is_passed_over(name: str) -> bool:
        places = [top / name, top.parent / name] if Path(name).parent.name else [top / name]
        there = {each.resolve() for each in places if os.path.isfile(each)}  # noqa: PTH113
        return bool(there) and there.isdisjoint(chosen)

    table, image, asked = _open(file)
    listed = []
    rows = table.rows([image, asked])
    for row in rows:
        name, question = row.cells[image], row.cells[asked]
        if is_passed_over(name.replace("\\", "/")):
            continue
        try:
            if is_missing(name):
                raise QacapError(describe_missing("image", name))
            if is_nested(question):
                raise QacapError("Give one question in each row.")
            question = checked_question("" if is_missing(question) else question)
            if (found := listing.find(name)) is None:
                raise QacapError("There is no such photo among those that were given.")
            listed.append(ListedQuestion(name, question, typed[found]))
        except QacapError as error:
            listed.append(ListedQuestion(name, question, row.error(str(error))))
    if not listed:
        raise QacapError(f"{file} has no question about these photos.")
    if others := len(rows) - len(listed):
        log.info("%d question(s) are about other photos, and are left out.", others)
    return listed


def read_reference_answers(file: Path) -> ReferenceFile:
    """Read VizWiz-VQA's layout, in which a photo's name is its id."""
    try:
        photos = list(_listed_in(file, Path(), {}))
    except QacapError as fault:
        try:
            read_references(file)
        except QacapError:
            raise fault from None
        raise SettingError(f"{file} holds captions, and no questions. Leave out --task.") from None
    asked: dict[ImageId, CaptionedPhoto] = {}
    for photo in photos:
        if asked.setdefault(photo.path.as_posix(), photo) is not photo:
            raise QacapError(f"{file} has several questions about {photo.path}. Keep one.")
    if not any(photo.captions for photo in photos):
        raise QacapError(f"{file} has no answers by people, so there is nothing to score against.")
    return ReferenceFile({name: each.captions for name, each in asked.items()}, questions=asked)


def _is_table(file: Path) -> bool:
    return file.name.lower() in _TABLES


def _may_be_questions(file: Path) -> bool:
    """VizWiz-Captions has files of the same names, each of which holds one object."""
    if not file.is_file():
        return False
    with file.open("rb") as content:
        return file.parent.name == _FOLDERS[0] or b"[" in content.read(100).partition(b"{")[0]


def _in_vizwiz(file: Path, folder: Path, split: Split) -> Iterator[CaptionedPhoto]:
    votes = {path.name: each for path, each in read_votes(folder, split).items()}
    return _listed_in(file, part_folder(folder, PARTS[split]), votes)


def _listed_in(
    file: Path, photos: Path, votes: dict[str, dict[str, int]]
) -> Iterator[CaptionedPhoto]:
    for entry in read_json(file, list[_Question], "the layout of VizWiz-VQA"):
        yield CaptionedPhoto(
            photos / entry.image,
            tuple(each.answer for each in entry.answers),
            flaws=agreed_flaws(votes[entry.image]) if entry.image in votes else None,
            question=entry.question,
            answer_type=entry.answer_type,
        )


def _in_table(file: Path, folder: Path, split: Split) -> Iterator[CaptionedPhoto]:
    """Each row has one person's answer, a list of answers, or answer_1, answer_2 and so on."""
    table, image, asked = _open(file)
    finder = PhotoFinder(folder)
    answers = [name for name in table.names if _ANSWERS.fullmatch(column_key(name))]
    alike: dict[tuple[Path, str], list[Row]] = {}
    splits: dict[Path, Split] = {}
    for row in table.rows([image, asked, *answers, "split", "answer_type"]):
        if is_missing(name := row.cells[image]):
            raise row.error(describe_missing(image, name))
        path = finder.find(name, row)
        if splits.setdefault(path, own := split_of(row, path, {})) != own:
            raise row.error(f"{name} is in {own} here, but in {splits[path]} above. Choose one.")
        if own == split:
            alike.setdefault((path, question_key(row.cells[asked])), []).append(row)
    for (path, _), rows in alike.items():
        texts = (text for row in rows for column in answers for text in texts_in(row, column))
        kinds = (row.cells.get("answer_type", "") for row in rows)
        yield CaptionedPhoto(
            path,
            tuple(text for text in texts if not is_missing(text)),
            question="" if is_missing(question := rows[0].cells[asked]) else question,
            answer_type=next((name_key(kind) for kind in kinds if not is_missing(kind)), None),
        )


def _open(file: Path) -> tuple[SavedTable, str, str]:
    """The table, with its columns of photos and of questions."""
    table = open_table(file, [PHOTO_COLUMN, _QUESTIONS])
    return table, next(filter(None, photo_columns(table))), table.named(_QUESTIONS)[0]
