"""The record of how an evaluation was made, and the check that its figures follow from it."""

import hashlib
import platform
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from qacap.data.caption_file import ROWS_SUFFIX
from qacap.errors import PhotoError, QacapError
from qacap.evaluation.photo_set import PhotoSet, SplitChoice
from qacap.evaluation.results import Results, Task
from qacap.evaluation.rows import PhotoRow, read_rows
from qacap.evaluation.slices import ScoredRows
from qacap.files import read_versioned, write_atomically
from qacap.photos.opening import file_hash
from qacap.settings import Settings
from qacap.version import VERSION

FORMAT_VERSION = 1
RECORDS = "records"
_LIBRARIES = ("torch", "onnxruntime", "transformers", "rapidocr", "numpy", "pillow")
# Result files keep three decimal places, and processors may round the last one differently.
_TOLERANCE = 0.0015


class Record(Settings):
    """What made one result file. Nothing in it is ever run."""

    format_version: int = FORMAT_VERSION
    command: str
    split: SplitChoice
    meteor: bool
    spice: bool
    versions: dict[str, str]
    rows_sha256: str
    photos_sha256: dict[str, str]


@dataclass(frozen=True)
class Reproduction:
    """How one result file compares with its figures when they are worked out again."""

    file: Path
    command: str
    figures: int
    differences: list[str]
    notes: list[str]


def write_record(
    result_file: Path, rows: Sequence[PhotoRow], data: Path, command: str, **asked: object
) -> None:
    """Record a result file that has been saved. `asked` has the other fields of `Record`."""
    record = Record.model_validate(
        asked
        | {
            "command": command.encode(errors="replace").decode(),
            "versions": versions(),
            "rows_sha256": _rows_hash(result_file),
            "photos_sha256": {
                name: _photo_hash(data / name) for name in {r.image: 0 for r in rows}
            },
        }
    )
    write_atomically(_record_file(result_file), (record.model_dump_json(indent=1) + "\n").encode())


def reproduce(file: Path, data: Path | None = None) -> Reproduction:
    """Work a result file's figures out again from its captions, and check the data behind them."""
    results, source = Results.read(file), _record_file(file)
    if not source.exists():
        raise QacapError(f"{file} has no record in {source.parent}. Run `qacap evaluate` again.")
    record = Record.parse(read_versioned(source, "record", FORMAT_VERSION), source)
    rows = read_rows(rows_file := file.with_suffix(ROWS_SUFFIX))
    differences = []
    if _rows_hash(file) != record.rows_sha256:
        differences.append(f"{rows_file.name} has changed since it was written.")
    notes = version_notes(record.versions)
    folder = data or file.parent / (results.photo_folder or results.data)
    if folder.is_dir():
        differences += _changes_in(folder, record, rows, results.task)
    else:
        notes.append(f"The photos and references were not checked, since {folder} is missing.")

    try:
        figures = ScoredRows(rows, record.meteor, record.spice).figures()
    except (ValueError, StopIteration):
        raise QacapError(f"{rows_file} lacks some system's row for some photo.") from None
    stored, again = (dict(_figures(each)) for each in (results, results.model_copy(update=figures)))
    differences += differences_of(stored, again, _TOLERANCE)
    return Reproduction(file, record.command, len(stored), differences, notes)


def differences_of(
    stored: Mapping[str, float], again: Mapping[str, float], tolerance: float
) -> list[str]:
    """A sentence for each named figure that is not the same in both."""
    return [
        f"{name} is {stored.get(name, 'absent')} in the file, and {again.get(name, 'absent')} now."
        for name in {**stored, **again}
        if not abs(stored.get(name, float("nan")) - again.get(name, float("nan"))) <= tolerance
    ]


def version_notes(recorded: Mapping[str, str]) -> list[str]:
    """A sentence for each library that is not the one on record."""
    return [
        f"It was made with {name} {version}, and this is {name} {versions().get(name, 'none')}."
        for name, version in recorded.items()
        if version != versions().get(name)
    ]


def _changes_in(
    folder: Path, record: Record, rows: Sequence[PhotoRow], task: Task
) -> Iterator[str]:
    for name, recorded in record.photos_sha256.items():
        if (found := _photo_hash(folder / name)) != recorded:
            yield f"The photo {name} {'has changed' if found else 'is missing'}."
    if references := {(row.image, row.question): row.references for row in rows if row.references}:
        listed = PhotoSet(folder, record.split, task=task).read(None, 0, every_photo=True)
        present = {(each.name_in(folder), each.question): tuple(each.captions) for each in listed}
        for (name, question), captions in references.items():
            if present.get((name, question)) != captions:
                yield f"The {'question or the ' * bool(question)}references of {name} have changed."


def _figures(results: Results) -> Iterator[tuple[str, float]]:
    """Every number of the results, with a name that says where it stands."""
    yield from numbers_in("people", results.model_dump()["people"])
    for each in [*results.slices, *results.uncaptionable]:
        where = each.label if each.noise is None else f"{each.label} ({each.group})"
        values = each.model_dump(exclude={"noise", "differences"})
        values |= {
            f"{d.system} minus {d.minus}": d.model_dump()["scores"] for d in each.differences
        }
        yield from numbers_in(f"{where}:", values)


def numbers_in(name: str, value: object) -> Iterator[tuple[str, float]]:
    if isinstance(value, int | float):
        yield name, value
    elif isinstance(value, Mapping | list):
        for key, part in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from numbers_in(f"{name} {key}", part)


def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {"qacap": VERSION, "Python": platform.python_version(), **libraries}


def _record_file(result_file: Path) -> Path:
    return result_file.parent / RECORDS / result_file.name


def _rows_hash(result_file: Path) -> str:
    return hashlib.sha256(result_file.with_suffix(ROWS_SUFFIX).read_bytes()).hexdigest()


def _photo_hash(photo: Path) -> str:
    try:
        return file_hash(photo)
    except PhotoError:
        return ""
