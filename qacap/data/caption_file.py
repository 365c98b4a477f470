"""Files of captions that some system wrote: tables, COCO results, and what qacap itself writes."""

import json
import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from qacap.caption import Caption, Word
from qacap.data.reading import decode
from qacap.data.table import open_table
from qacap.data.table.cells import is_missing
from qacap.data.table.header import MissingColumnsError
from qacap.errors import QacapError, SettingError
from qacap.files import MAX_JSON_BYTES, read_limited

ROWS_SUFFIX = ".rows.jsonl"

# Of the names for one thing, the first that a file has is used.
_NAME_KEYS = ("image", "file_name", "filename", "file", "photo")
_ID_KEYS = ("image_id", "id")
_TEXT_KEYS = ("caption", "text", "description", "prediction")
_SYSTEM_KEYS = ("system", "model")
_OTHER_KEYS = ("noise", "severity", "confidence", "raw_confidence")
_NO_NOISE = ("", "none", "clean")
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers")


@dataclass(frozen=True)
class WrittenCaption:
    """One entry of a file of captions. Its caption is empty if the system gave no answer."""

    image: str  # a file's name or path, or an id
    image_id: str
    system: str
    noise: str | None  # None if the file does not say, and "" for no noise
    severity: float | None
    caption: Caption


def read_caption_file(file: Path) -> list[WrittenCaption]:
    """Read a table, JSON Lines, COCO results or a result file of `qacap evaluate`."""
    entries = []
    for place, record in _records(file):
        # `caption --json` writes such a line for a photo that it could not open.
        if "error" in record and record.keys().isdisjoint(_TEXT_KEYS):
            continue
        try:
            entries.append(_entry(record))
        except (ValueError, TypeError, LookupError) as error:
            raise QacapError(f"{file}, {place}: {error}.") from None
    if not entries:
        raise QacapError(f"{file} has no captions.")
    return entries


def split_system(target: str) -> tuple[Path, str]:
    """Split PATH#SYSTEM. Either can hold a # too, so the longest path that exists wins."""
    places = [len(target), *(at for at in reversed(range(len(target))) if target[at] == "#")]
    for at in places:
        # A shell does not expand the ~ in file:~/captions.csv.
        if (file := Path(os.path.expanduser(target[:at]))).exists() and not file.is_dir():  # noqa: PTH111
            return file, target[at + 1 :]
    raise SettingError(f"There is no file of captions at {target!r}.")


def _records(file: Path) -> Iterator[tuple[str, Mapping[str, Any]]]:
    # JSON is read here and not as a table, since it can hold each word's confidence.
    text = "" if file.suffix.lower() in _TABLES else _text_of(file)
    if not text.lstrip().startswith(("[", "{")):
        yield from _table_records(file)
        return
    for place, value in _json_values(file, text):
        if not isinstance(value, dict):
            raise QacapError(f"{file}, {place}: this is not an object with an image and a caption.")
        yield place, {key.strip().casefold(): each for key, each in value.items()}


def _text_of(file: Path) -> str:
    return decode(read_limited(file, MAX_JSON_BYTES)).text


def _json_values(file: Path, text: str) -> Iterator[tuple[str, Any]]:
    try:
        whole = json.loads(text, object_pairs_hook=partial(_without_repeats, file))
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith("["):
            raise QacapError(f"{file} is not JSON: {error}.") from None
        yield from _json_lines(file, text)
        return
    if isinstance(whole, list):
        yield from ((f"entry {number}", each) for number, each in enumerate(whole, 1))
    elif "slices" in whole:
        rows = file.with_suffix(ROWS_SUFFIX)
        if not rows.is_file():
            raise QacapError(f"{file} holds scores. Its captions are in {rows}, which is missing.")
        yield from _json_lines(rows, _text_of(rows))
    elif any(key.casefold() in (*_NAME_KEYS, *_ID_KEYS) for key in whole):
        yield "line 1", whole
    else:
        yield from ((f"image {key}", {"id": key, "text": each}) for key, each in whole.items())


def _without_repeats(file: Path, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise QacapError(f"{file} gives {key!r} more than once. Keep one.")
    return values


def _json_lines(file: Path, text: str) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield f"line {number}", json.loads(line)
        except (ValueError, RecursionError):
            raise QacapError(f"{file}, line {number}: this is not one whole JSON object.") from None


def _table_records(file: Path) -> Iterator[tuple[str, Mapping[str, Any]]]:
    refusals = []
    for text_column in _TEXT_KEYS:
        try:
            table = open_table(file, [text_column])
        except MissingColumnsError as error:
            refusals.append(error)
            continue
        for row in table.rows([text_column, *_NAME_KEYS, *_ID_KEYS, *_SYSTEM_KEYS, *_OTHER_KEYS]):
            yield row.place, {k: "" if is_missing(cell) else cell for k, cell in row.cells.items()}
        return
    raise refusals[0]


def _entry(record: Mapping[str, Any]) -> WrittenCaption:
    def first(keys: tuple[str, ...]) -> str:
        given = (record[key] for key in keys if record.get(key) not in (None, ""))
        value = next(given, "")
        if isinstance(value, bool | list | dict):
            raise ValueError(f"the {keys[0]} should be a number or text")
        return str(value).strip()

    if not (image := first((*_NAME_KEYS, *_ID_KEYS))):
        raise ValueError("no image is named. Give its file name as image, or its image_id")
    noise = first(("noise",)).casefold()
    return WrittenCaption(
        image=image,
        image_id=first(_ID_KEYS),
        system=first(_SYSTEM_KEYS),
        noise=None if "noise" not in record else "" if noise in _NO_NOISE else noise,
        severity=_share(record.get("severity"), "severity"),
        caption=_caption(record),
    )


def _caption(record: Mapping[str, Any]) -> Caption:
    key = next((key for key in _TEXT_KEYS if key in record), None)
    if key is None:
        raise ValueError("there is no caption. For no answer, give an empty one")
    given = record[key]
    if isinstance(given, list) and len(given) < 2:
        given = given[0] if given else None
    if isinstance(given, float) and math.isnan(given):  # as pandas writes no value
        given = None
    if not isinstance(given, str | None):
        raise ValueError(f"the {key} should be one piece of text")
    spelt = (given or "").encode(errors="replace").decode().split()
    listed = record.get("words")
    words = tuple(map(_word, listed)) if isinstance(listed, list) else ()
    matches = [word.text for word in words] == spelt
    return Caption(" ".join(spelt), _own_confidence(record), words if matches else ())


def _word(given: Any) -> Word:
    if isinstance(given, dict):
        return Word(given.get("text", ""), _own_confidence(given))
    if isinstance(given, list) and len(given) == 2:
        return Word(given[0], _share(given[1], "confidence"))
    return Word(str(given))


def _own_confidence(record: Mapping[str, Any]) -> float | None:
    """The model's own figure, since a calibration does not come with the file."""
    raw = _share(record.get("raw_confidence"), "confidence")
    return _share(record.get("confidence"), "confidence") if raw is None else raw


def _share(given: Any, what: str) -> float | None:
    if given is None or is_missing(text := str(given).strip()):
        return None
    try:
        value = float(text.removesuffix("%").replace(",", ".")) / (100 if text[-1] == "%" else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise ValueError(f"a {what} is a number from 0 to 1, or a percentage with %, not {text!r}")
    return value
