"""The one exporter of judgements: as rows, for a paper, or as a folder that `datasets` loads."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from qacap import plots, version
from qacap.database.sqlite_file import timestamp
from qacap.errors import QacapError, SettingError
from qacap.tables import csv_text

VERSION = 1
"""Of every exported table."""

Cell = str | float | bool | None
Columns = dict[str, Literal["string", "int64", "float64", "bool"]]
"""Each column's type, as Hugging Face `datasets` names it."""
File = tuple[str, bytes]
"""A path inside the folder, and the content."""

MANIFEST = "manifest.json"
PAPER_SUFFIXES = (".tex", *plots.SUFFIXES)
_SUFFIXES = (".csv", ".jsonl", *PAPER_SUFFIXES, ".zip")
_ABOUT = {
    "judgements.jsonl": "One row a judgement. `datasets.load_dataset(FOLDER)` reads it.",
    "judgements.csv": "The same for spreadsheets. Text that looks like a formula starts with `'`.",
    "images/": "The pictures that the column `image` names.",
    MANIFEST: "What was exported, and the SHA-256 of every other file.",
}


@dataclass(frozen=True)
class DataSet:
    """What an exported folder holds beside the rows."""

    title: str
    description: str
    files: Iterable[File]
    """Taken one at a time, so the pictures need not fit in memory."""
    about_files: Mapping[str, str]
    facts: Mapping[str, Any]


@dataclass(frozen=True)
class Export:
    """Rows with typed columns, and what else can be made of them."""

    columns: Columns
    rows: Sequence[Mapping[str, Cell]]
    for_paper: Callable[[str], bytes] | None = None
    """Given one of the `PAPER_SUFFIXES`."""
    data_set: Callable[[], DataSet] | None = None
    refusal: str = ""
    """Why there is nothing for a paper, or no data set."""

    def write(self, output: Path, overwrite: bool = False) -> None:
        """All of it or nothing. A name with no suffix is a folder, and .zip is that folder."""
        suffix = _suffix(output)
        if suffix:
            refuse_to_overwrite(output, overwrite)
        elif output.exists() and (not output.is_dir() or any(output.iterdir())):
            raise QacapError(f"{output} exists and is not an empty folder. Name a new one.")
        output = output.resolve()
        output.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".partial", ".", output.parent) as scratch:
            self._write_draft(draft := Path(scratch) / "export", suffix)
            if output.is_dir():
                # Someone's shell may be standing in this empty folder, so it stays.
                for each in list(draft.iterdir()):
                    each.replace(output / each.name)
            else:
                draft.replace(output)

    def records(self) -> Iterator[dict[str, Cell]]:
        """Each row with every column, and every text exactly as it was stored."""
        blank: dict[str, Cell] = {"format_version": VERSION, **dict.fromkeys(self.columns)}
        return ({**blank, **row} for row in self.rows)

    def _write_draft(self, draft: Path, suffix: str) -> None:
        match suffix:
            case ".csv":
                draft.write_bytes(self._csv())
            case ".jsonl":
                draft.write_bytes(self.as_jsonl())
            case _ if suffix in PAPER_SUFFIXES and self.for_paper:
                draft.write_bytes(self.for_paper(suffix))
            case ".zip" if self.data_set:
                _write_zip(draft, self._files(self.data_set()))
            case "" if self.data_set:
                _write_folder(draft, self._files(self.data_set()))
            case _:
                raise SettingError(self.refusal)

    def _csv(self) -> bytes:
        header = ["format_version", *self.columns]
        return table_for_spreadsheets(header, (row.values() for row in self.records()))

    def as_jsonl(self) -> bytes:
        return "".join(f"{json.dumps(row)}\n" for row in self.records()).encode()

    def _files(self, data_set: DataSet) -> Iterator[File]:
        own = [
            ("README.md", _card({"format_version": "int64", **self.columns}, data_set).encode()),
            ("judgements.jsonl", self.as_jsonl()),
            ("judgements.csv", self._csv()),
        ]
        hashes = {}
        for name, content in chain(own, data_set.files):
            hashes[name] = hashlib.sha256(content).hexdigest()
            yield name, content
        manifest = {
            "format_version": VERSION,
            "exported_at": timestamp(),
            "exported_by": f"qacap {version.VERSION}",
            **data_set.facts,
            "rows": len(self.rows),
            "sha256": hashes,
        }
        yield MANIFEST, json.dumps(manifest, indent=1).encode()


def table_for_spreadsheets(header: Sequence[str], rows: Iterable[Iterable[Cell]]) -> bytes:
    """CSV with the byte order mark that spreadsheets need to read UTF-8."""
    return csv_text(chain([header], rows)).encode("utf-8-sig")


def table_for_qacap(header: Sequence[str], rows: Iterable[Iterable[Cell]]) -> bytes:
    """A space also keeps a formula from running, and qacap drops it when it reads the cell."""
    return csv_text(chain([header], rows), guard=" ").encode()


def refuse_to_overwrite(file: Path, overwrite: bool) -> None:
    """A file that holds anything is replaced only on request."""
    if not overwrite and file.exists() and file.stat().st_size:
        raise QacapError(f"{file} exists. Name another file, or add --force to replace it.")


def _card(columns: Columns, data_set: DataSet) -> str:
    return "\n".join(
        [
            "---",
            "configs:",
            "- config_name: default",
            "  data_files: judgements.jsonl",
            # Left to guess, `datasets` fails on a column that is empty in the first rows.
            "dataset_info:",
            "  features:",
            *(f"  - name: {name}\n    dtype: {kind}" for name, kind in columns.items()),
            "---",
            f"\n# {_plain(data_set.title)}\n\n{_plain(data_set.description)}\n",
            *(f"- `{name}`: {text}" for name, text in {**_ABOUT, **data_set.about_files}.items()),
            "",
        ]
    )


def _plain(text: str) -> str:
    """As text, not Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>&~$]", r"\\\g<0>", " ".join(text.split()))


def _suffix(output: Path) -> str:
    suffix = output.suffix.lower()
    # The end of pilot-v1.2 is no format.
    if output.is_dir() or not suffix[1:2].isalpha():
        return ""
    if suffix not in _SUFFIXES:
        raise SettingError(
            f"qacap cannot export {suffix}. End the name in {', '.join(_SUFFIXES)}, or give a "
            "folder's name with no suffix."
        )
    return suffix


def _write_folder(folder: Path, files: Iterable[File]) -> None:
    for name, content in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _write_zip(file: Path, files: Iterable[File]) -> None:
    with ZipFile(file, "w") as archive:
        for name, content in files:
            is_picture = name.startswith("images/")
            archive.writestr(name, content, ZIP_STORED if is_picture else ZIP_DEFLATED)
