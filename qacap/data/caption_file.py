"""Files of some system's captions or answers: tables, challenges' results, and qacap's output."""

import json
import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qacap.caption import UNANSWERABLE, Caption, Word
from qacap.data.cells import NARROWED, Spellings, is_missing, is_nested, is_placeholder
from qacap.data.saved_table import (
    Column,
    MissingColumnsError,
    Row,
    SavedTable,
    column_key,
    missing_columns,
)
from qacap.data.table_file import is_task, json_values, open_table, table_of
from qacap.errors import QacapError, SettingError, refuse
from qacap.files import MAX_JSON_BYTES, read_saved_text
from qacap.photos.noise import is_own_noise
from qacap.photos.opening import PHOTO_SUFFIXES

ROWS_SUFFIX = ".rows.jsonl"

# Of the names for a photo, the first that a file has is used.
_NAMES = ("image", "file_name", "file", "photo", "image_name", "image_path", "image_url", "img")
_IDS = ("image_id", "id")
# Label Studio's exports all have this column, and a project names its others as it likes.
_ANNOTATOR = "annotator"
PHOTO_COLUMN = (*_NAMES, *_IDS, _ANNOTATOR)
_CAPTIONS = (
    *("caption", "text", "description", "prediction", "predictions", "pred", "predicted"),
    *("predicted_caption", "pred_caption", "generated", "generated_caption", "generated_text"),
    *("hypothesis", "candidate", "output", "model_output", "model_caption"),
)
# Beside a system's caption or prediction, a column called answer holds the right answer.
_TEXTS = (("model_answer", "predicted_answer", "pred_answer"), _CAPTIONS, ("answer",))
_TEXT_COLUMN = (*_CAPTIONS, *_TEXTS[0], *_TEXTS[2], _ANNOTATOR)
_SYSTEMS = ("system", "model")
_DETAILS = ("noise", "severity", "confidence", "raw_confidence")
# These hold sentences that are plainly not a system's captions.
_OTHER_TEXT = re.compile(
    r"(?:ref|gt|groundtruth|context|question|answer|message|notice|note|comment|prompt|read).*"
)
_ROWS_SAMPLED, _COLUMNS_SAMPLED = 200, 50
_WORDS_IN_A_SHORT_ANSWER = 3


@dataclass(frozen=True, slots=True)
class WrittenCaption:
    """One entry of a file of captions. Its caption is empty if the system gave no answer."""

    image: str  # a file's name or path, or an id
    image_id: str
    system: str
    noise: str | None  # None if the file does not say, and "" for no noise
    severity: float | None
    caption: Caption  # with the model's own confidence, since no calibration comes with the file
    stated_confidence: float | None  # perhaps a calibrated one
    row: Row
    question: str = ""  # to which the caption is the answer, if the file says


@dataclass(frozen=True)
class CaptionFile:
    """A file's captions, which stand in its `caption_column`, and what a user should be told."""

    path: Path
    entries: list[WrittenCaption]
    warnings: list[str]
    caption_column: str
    # The columns that were not read, and those of them that could hold captions too.
    unread_columns: list[str]
    rival_columns: list[str]
    has_answers: bool = False  # to questions, in place of captions

    @property
    def noun(self) -> str:
        return "answer" if self.has_answers else "caption"

    def check_task(self, answers: bool) -> None:
        """Refuse answers where captions are wanted, and captions where answers are."""
        if self.has_answers and not answers:
            raise SettingError(
                f"{self.path} holds answers to questions, and not captions. Use --task questions "
                "with evaluate or score, or use qacap ask."
            )
        if answers and not self.has_answers:
            raise SettingError(
                f"{self.path} holds captions, and not answers to questions. Use it without --task "
                f"questions or qacap ask. If they are answers, rename {self.caption_column} to "
                "answer."
            )

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(entry.system for entry in self.entries))

    def of_system(self, system: str, prefix: str = "") -> list[WrittenCaption]:
        """One system's entries. It need not be named if it is the only one."""
        if system not in (systems := self.systems) and (system or len(systems) > 1):
            raise SettingError(
                f"{self.path} has {self.noun}s by {', '.join(map(repr, systems))}. "
                f"Choose one, as in {prefix}{self.path}#{systems[0]}."
            )
        return [entry for entry in self.entries if entry.system == (system or systems[0])]


def read_caption_file(
    file: Path,
    known_systems: Collection[str] = (),
    every_column: bool = False,
    answers: bool | None = False,
) -> CaptionFile:
    """Read a table, JSON Lines, COCO or VizWiz-VQA results, or a result file of `qacap evaluate`.

    `known_systems` keep their spelling. With `every_column`, each entry's row has all its cells.
    `answers` says whether the file must hold answers or captions. With None, either will do.
    """
    warnings: list[str] = []
    required = [PHOTO_COLUMN, ("answer", *_TEXT_COLUMN) if answers else _TEXT_COLUMN]
    table = open_table(file, required, warnings.append, _table_in_json, MAX_JSON_BYTES)
    name, image_id = photo_columns(table)
    caption = text_column(table, next(filter(table.named, _TEXTS), _CAPTIONS), "the system's words")
    question = next(iter(table.named(["question"])), "")
    has_answers = _has_answers(table, caption, question)
    columns = {
        "image": name,
        "image_id": image_id,
        "system": next(iter(table.named(_SYSTEMS)), ""),
        "caption": caption,
        **{each: next(iter(table.named([each])), "") for each in (*_DETAILS, "words")},
    }
    unread = [each for each in table.names if each not in columns.values()]
    columns["question"] = question if has_answers else ""
    wanted = [*filter(None, columns.values()), *(unread if every_column else [])]
    rows = table.rows(wanted, as_saved=[columns["words"], "guess"])
    if not rows:
        raise QacapError(f"{file} has a header, but no {'answers' if has_answers else 'captions'}.")
    spellings, entries, faults = Spellings("system", known_systems), [], []
    for row in rows:
        try:
            entries.append(_entry(row, columns, spellings, has_answers))
        except QacapError as error:
            faults.append(str(row.error(str(error))))
    refuse(faults)
    spellings.report()
    # Only qacap's own output has verdicts, and its other sentences are advice.
    copies = set(table.named(_CAPTIONS))
    others = [] if table.named(["verdict"]) else [each for each in unread if each not in copies]
    rivals = _columns_of_sentences(table, others)
    read = CaptionFile(file, entries, warnings, caption, unread, rivals, has_answers)
    if answers is not None:
        read.check_task(answers)
    if rivals:
        warnings.append(
            f"{file}: the {read.noun}s are read from the column {caption}, and not from "
            f"{' or '.join(rivals)}. If that is wrong, rename the columns."
        )
    return read


def split_system(target: str) -> tuple[Path, str]:
    """Split PATH#SYSTEM. Either can hold a # too, so the longest path that exists wins."""
    places = [len(target), *(at for at in reversed(range(len(target))) if target[at] == "#")]
    for at in places:
        # A shell does not expand the ~ in file:~/captions.csv.
        if (file := Path(os.path.expanduser(target[:at]))).exists() and not file.is_dir():  # noqa: PTH111
            return file, target[at + 1 :]
    raise SettingError(f"There is no file of captions at {target!r}.")


def photo_columns(table: SavedTable) -> tuple[str, str]:
    """The columns of the photos' names and of their ids. One of the two may be ""."""
    names = table.named(_NAMES)
    if not names and table.named([_ANNOTATOR]):
        first = table.names[:_COLUMNS_SAMPLED]
        names = [each for each in first if any(map(_is_photo, table.sample(each, 1)))]
    # Beside a name, a column called id only numbers the rows.
    ids = table.named(_IDS[:1] if names else _IDS)
    if not names and not ids:
        raise MissingColumnsError(table.file, [table.names], _NAMES[:1])
    return next(iter(names), ""), next(iter(ids), "")


def text_column(table: SavedTable, choices: Sequence[str], what: str) -> str:
    """The one column that has any of these names. Label Studio's may have another."""
    named = table.named(choices) or _columns_of_sentences(table, table.names)
    if not named:
        raise MissingColumnsError(table.file, [table.names], choices[:1])
    if len(named) > 1:
        # An empty column, or a copy of another, leaves no doubt.
        by_cells: dict[tuple[str, ...], str] = {}
        for each in named[:_COLUMNS_SAMPLED]:
            by_cells.setdefault(tuple(table.sample(each, len(table.records))), each)
        named = [each for cells, each in by_cells.items() if cells] or named[:1]
    if len(named) > 1:
        raise QacapError(
            f"{table.file} has the columns {' and '.join(named)}, and either could hold {what}. "
            "Remove or rename the one that does not."
        )
    return named[0]


def _has_answers(table: SavedTable, column: str, question: str) -> bool:
    """A study's captions may have their photo's question beside them, so names do not settle it."""
    if "answer" in (name := column_key(column)):
        return True
    is_asked = bool(question) and not all(map(is_placeholder, table.sample(question, 1)))
    if is_asked and "caption" not in name and name != "description":
        return True
    texts = [text.casefold().rstrip(".") for text in table.sample(column, _ROWS_SAMPLED)]
    # "A cat" is a caption, however short.
    short = [t for t in texts if len(t.split()) <= _WORDS_IN_A_SHORT_ANSWER and t[:2] != "a "]
    is_for_raters = bool(table.named(["answer"]))
    looks_asked = UNANSWERABLE in short or (is_asked and not is_for_raters)
    return looks_asked and 2 * len(short) > len(texts)


def _share(text: str, what: str) -> float | None:
    """Read a cell that holds a number from 0 to 1, a percentage, or no value."""
    if is_placeholder(text):
        return None
    with suppress(ValueError):
        # Between 0 and 1, a comma can only be a decimal point.
        plain = text.translate(NARROWED).replace(",", ".")
        share = float(plain.removesuffix("%")) / (100 if plain[-1] == "%" else 1)
        if 0 <= share <= 1:
            return share
    raise QacapError(f"the {what} must be from 0 to 1, or end in %, not {text[:40]!r}.")


def _is_photo(cell: str) -> bool:
    return Path(cell.partition("?d=")[2] or cell.partition("?")[0]).suffix.lower() in PHOTO_SUFFIXES


def _columns_of_sentences(table: SavedTable, columns: Sequence[str]) -> list[str]:
    def has_sentences(cells: list[str]) -> bool:
        sentences = (c for c in cells if c.count(" ") > 1 and not (is_nested(c) or _is_photo(c)))
        return 2 * len(list(sentences)) > len(cells)

    return [
        each
        for each in columns[:_COLUMNS_SAMPLED]
        if not _OTHER_TEXT.fullmatch(column_key(each))
        and has_sentences(table.sample(each, _ROWS_SAMPLED))
    ]


def _table_in_json(file: Path, text: str, required: Sequence[Column]) -> SavedTable:
    values, unit = list(json_values(file, text)), "line"
    if len(values) == 1 and isinstance(whole := values[0][1], dict) and "slices" in whole:
        rows = file.with_suffix(ROWS_SUFFIX)
        if not rows.is_file():
            raise QacapError(f"{file} holds scores. Its captions are in {rows}, which is missing.")
        return _table_in_json(rows, read_saved_text(rows, MAX_JSON_BYTES).text, required)
    if len(values) == 1 and (entries := _entries_in(values[0][1])) is not None:
        values, unit = list(enumerate(entries, 1)), "entry"
    captioned = [each for each in values if _has_caption(Row(file, each[0], {}, unit), each[1])]
    if not captioned:
        raise QacapError(f"{file} has no captions.")
    return table_of(file, captioned, unit, required)


def _entries_in(whole: Any) -> list[Any] | None:
    """The entries of a list, of an object that wraps one, or of {id: caption}. None for one row."""
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else None
    if is_task(whole) or not missing_columns(list(whole), [PHOTO_COLUMN]):
        return None
    for key in ("annotations", "predictions", "results", "data"):
        if isinstance(whole.get(key), list):
            return list(whole[key])
    return [
        {"image": key, **each} if isinstance(each, dict) else {"image": key, "caption": each}
        for key, each in whole.items()
    ]


def _has_caption(place: Row, entry: Any) -> bool:
    if not isinstance(entry, dict):
        raise place.error("this is not an object with an image and a caption.")
    if "caption" in entry or is_task(entry):
        return True
    if not missing_columns(list(entry), [_TEXT_COLUMN]):
        return True
    # `caption --json` writes such a line for a photo that it could not open.
    if "error" in entry:
        return False
    raise place.error("there is no caption or answer. If the system gave none, give an empty one.")


def _entry(
    row: Row, columns: dict[str, str], systems: Spellings, is_answer: bool
) -> WrittenCaption:
    cells = {role: row.cells.get(column, "") for role, column in columns.items()}
    image, image_id, system = (
        "" if is_missing(cells[role]) else cells[role] for role in ("image", "image_id", "system")
    )
    if is_nested(image := image or image_id) or not image:
        raise QacapError("no image is named. Give its file name as image, or its image_id.")
    stated, raw = (_share(cells[each], each) for each in ("confidence", "raw_confidence"))
    text = _caption_text(cells["caption"], "answer" if is_answer else "caption")
    return WrittenCaption(
        image=image,
        image_id=image_id,
        system=systems.first(system),
        noise=noise_in(cells["noise"]) if columns["noise"] else None,
        severity=_share(cells["severity"], "severity"),
        caption=Caption(text, stated if raw is None else raw, _words(cells["words"], text)),
        stated_confidence=stated,
        row=row,
        question="" if is_missing(cells["question"]) else " ".join(cells["question"].split()),
    )


def _caption_text(cell: str, noun: str) -> str:
    # "How many are left?" may well be answered so.
    if noun == "answer" and cell.casefold() in ("none", "nil", "missing"):
        return cell
    # A dash or a lone full stop says nothing, but NA or None is a program's mark.
    if is_placeholder(cell) and any(map(str.isalpha, cell)):
        raise QacapError(
            f"the {noun} is {cell}, which stands for no value and may be a failed look-up. "
            "Fill it in, or empty it if the system gave no answer."
        )
    if is_nested(cell):
        shape = "list" if cell.startswith("[") else "JSON object"
        raise QacapError(f"the {noun} is a {shape}. Give one piece of text.")
    return "" if is_placeholder(cell) else " ".join(cell.split())


def noise_in(cell: str) -> str:
    """The kind of noise that a cell names, or "" for none."""
    if is_own_noise(cell):
        return cell
    kind = "-".join(cell.casefold().replace("_", " ").split())
    return "" if is_placeholder(cell) or kind == "clean" else kind


def _words(cell: str, text: str) -> tuple[Word, ...]:
    """Each word's confidence, as `caption --json` or a log of captions gives it."""
    with suppress(ValueError, TypeError, LookupError, RecursionError):
        words = tuple(map(_word, json.loads(cell))) if cell else ()
        if [word.text for word in words] == text.split():
            return words
    return ()


def _word(given: Any) -> Word:
    if isinstance(given, dict):
        raw = given.get("raw_confidence")
        given = given["text"], given.get("confidence") if raw is None else raw
    text, confidence = given
    return Word(text, _share(str(confidence), "confidence"))
