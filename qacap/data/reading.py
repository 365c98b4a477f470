"""Reading text and JSON files, with a message for each way that it can fail."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from qacap.errors import QacapError
from qacap.files import MAX_JSON_BYTES, read_limited
from qacap.settings import complaint

FileName = Annotated[str, Field(min_length=1)]
_Shape = TypeVar("_Shape")
_MAX_TEXT_BYTES = 100_000_000


@dataclass(frozen=True)
class DecodedFile:
    """A file's text, and what is needed to write it back as it was."""

    text: str
    encoding: str
    byte_order_mark: bytes


def decode(content: bytes) -> DecodedFile:
    """Turn a file that a person saved in UTF-8, UTF-16 or Windows-1252 into text."""
    from bs4.dammit import UnicodeDammit

    read = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    mark = content[: len(content) - len(read.markup)]
    return DecodedFile(read.unicode_markup or "", read.original_encoding or "utf-8", mark)


def decode_text(content: bytes) -> str:
    """Return only the text of `decode`, for a file that is not written back."""
    return decode(content).text


def read_text(file: Path) -> str:
    """Read a file whose format is always UTF-8, as TOML and Flickr8k's lists are."""
    try:
        return read_limited(file, _MAX_TEXT_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise QacapError(f"{file}, line {line}: this is not UTF-8. Save it as UTF-8.") from None


def load_json(file: Path, **options: Any) -> Any:
    """Read a JSON file of any shape. `options` are those of `json.loads`."""
    try:
        return json.loads(read_limited(file, MAX_JSON_BYTES), **options)
    except ValueError as error:
        raise QacapError(f"{file} is not JSON: {error}.") from None
    except RecursionError:
        raise QacapError(
            f"{file} is not JSON that qacap can read: it is nested too deeply."
        ) from None


def read_json(
    file: Path,
    shape: type[_Shape],
    layout: str,
    object_hook: Callable[[dict[str, Any]], Any] | None = None,
) -> _Shape:
    """Read a JSON file into `shape`, which messages call `layout`."""
    return in_shape(load_json(file, object_hook=object_hook), file, shape, layout)


def in_shape(content: Any, file: Path, shape: type[_Shape], layout: str) -> _Shape:
    """Check and convert what was read from a JSON file."""
    try:
        return TypeAdapter(shape).validate_python(content)
    except ValidationError as error:
        raise QacapError(f"{file} is not in {layout}: {_first_fault(error)}.") from None


def _first_fault(error: ValidationError) -> str:
    fault = error.errors(include_url=False)[0]
    place = ".".join(map(str, fault["loc"])) or "the top level"
    return f"{place} {complaint(fault)}"
