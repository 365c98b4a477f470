"""The files that an evaluation leaves: its scores, its rows and a challenge's submission."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from qacap.data.caption_file import ROWS_SUFFIX
from qacap.evaluation.photo_set import EvaluatedPhoto
from qacap.evaluation.results import Results
from qacap.evaluation.rows import PhotoRow, write_rows
from qacap.evaluation.tables import all_tables
from qacap.files import write_atomically
from qacap.table_files import as_csv, as_latex


def save_results(results: Results, rows: Sequence[PhotoRow], data: Path, file: Path) -> None:
    """Write a result file, and beside it the rows that the failure explorer shows."""
    try:
        # A path from the file, so that the two folders can be moved together.
        photo_folder = Path(os.path.relpath(data.resolve(), file.parent.resolve()))
    except ValueError:  # on Windows, there is no such path between two drives
        photo_folder = data.resolve()
    write_rows(rows, file.with_suffix(ROWS_SUFFIX))
    results.model_copy(update={"photo_folder": photo_folder.as_posix()}).write(file)


def write_tables(results: Results, folder: Path) -> None:
    """Write every table of the results as CSV and as LaTeX."""
    for table in all_tables(results):
        write_atomically(folder / f"{table.file_stem}.csv", as_csv(table))
        write_atomically(folder / f"{table.file_stem}.tex", as_latex(table).encode())


def write_submission(
    photos: Sequence[EvaluatedPhoto], rows: Sequence[PhotoRow], data: Path, file: Path
) -> None:
    """Write one system's captions as COCO results. An unreadable photo gets an empty caption."""
    captions = {row.image: row.caption for row in rows}
    entries = [
        {
            "image_id": name if photo.image_id is None else photo.image_id,
            "caption": captions.get(name, ""),
        }
        for photo in sorted(photos, key=lambda each: each.path)
        for name in [photo.name_in(data)]
    ]
    write_atomically(file, (json.dumps(entries, indent=1) + "\n").encode())
