"""A folder that Hugging Face `datasets` loads, with a card and a manifest."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from qacap import version
from qacap.database.sqlite_file import timestamp
from qacap.study.export.table import VERSION, ExportTable

File = tuple[str, bytes]
"""A path inside the folder, and the content."""

_ABOUT = {
    "judgements.jsonl": "One row a judgement. `datasets.load_dataset(FOLDER)` reads it.",
    "judgements.csv": "The same for spreadsheets. Text that looks like a formula starts with `'`.",
    "images/": "The pictures that the column `image` names.",
    "manifest.json": "What was exported, and the SHA-256 of every other file.",
}


def dataset_files(
    table: ExportTable,
    title: str,
    description: str,
    others: Iterable[File],
    about_others: Mapping[str, str],
    facts: Mapping[str, Any],
) -> Iterator[File]:
    """`others` are taken one at a time, so the pictures need not fit in memory."""
    own = [
        ("README.md", _card(table, title, description, {**_ABOUT, **about_others}).encode()),
        ("judgements.jsonl", table.as_jsonl()),
        ("judgements.csv", table.as_csv()),
    ]
    hashes = {}
    for name, content in chain(own, others):
        hashes[name] = hashlib.sha256(content).hexdigest()
        yield name, content
    manifest = {
        "format_version": VERSION,
        "exported_at": timestamp(),
        "exported_by": f"qacap {version.VERSION}",
        **facts,
        "rows": len(table.rows),
        "sha256": hashes,
    }
    yield "manifest.json", json.dumps(manifest, indent=1).encode()


def _card(table: ExportTable, title: str, description: str, about: Mapping[str, str]) -> str:
    return "\n".join(
        [
            "---",
            "configs:",
            "- config_name: default",
            "  data_files: judgements.jsonl",
            # Left to guess, `datasets` fails on a column that is empty in the first rows.
            "dataset_info:",
            "  features:",
            *(f"  - name: {name}\n    dtype: {kind}" for name, kind in table.columns.items()),
            "---",
            f"\n# {_plain(title)}\n\n{_plain(description)}\n",
            *(f"- `{name}`: {text}" for name, text in about.items()),
            "",
        ]
    )


def _plain(text: str) -> str:
    """As text, not Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>&~$]", r"\\\g<0>", " ".join(text.split()))
