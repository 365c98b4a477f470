"""VizWiz-VQA: each photo's question, with ten people's answers."""

from dataclasses import dataclass, field
from pathlib import Path

from qacap.data.coco import FileName, read_json
from qacap.data.photo import CaptionedPhoto, Split
from qacap.data.table.cells import name_key
from qacap.data.vizwiz import PARTS, agreed_flaws, read_votes
from qacap.errors import QacapError

# The official download has its questions in the second.
_FOLDERS = ("questions", "Annotations")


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


def question_key(question: str) -> str:
    """What all spellings of a question share, whatever their case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name_key(question)))


def read_vizwiz_questions(folder: Path, split: Split) -> list[CaptionedPhoto]:
    part = PARTS[split]
    files = [folder / each / f"{part}.json" for each in _FOLDERS]
    if (file := next(filter(Path.exists, files), None)) is None:
        raise QacapError(f"{folder} has no questions in its {split} split: {files[0]} is missing.")
    votes = read_votes(folder, split)
    return [
        CaptionedPhoto(
            path := folder / part / entry.image,
            tuple(each.answer for each in entry.answers),
            flaws=agreed_flaws(votes[path]) if path in votes else None,
            question=" ".join(entry.question.split()),
            answer_type=entry.answer_type,
        )
        for entry in read_json(file, list[_Question], "the layout of VizWiz-VQA")
    ]
