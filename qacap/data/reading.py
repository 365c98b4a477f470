"""Reading text and JSON files, with a message for each way that it can fail."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from qacap.errors import QacapError

FileName = Annotated[str, Field(min_length=1)]
_Shape = TypeVar("_Shape")


def read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise unreadable(error) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise QacapError(f"{file}, line {line}: this is not UTF-8. Save it as UTF-8.") from None


def read_json(
    file: Path,
    shape: type[_Shape],
    layout: str,
    object_hook: Callable[[dict[str, Any]], Any] | None = None,
) -> _Shape:
    """Read `file` into `shape`, which messages call `layout`."""
    try:
        content = json.loads(file.read_bytes(), object_hook=object_hook)
    except OSError as error:
        raise unreadable(error) from None
    except (ValueError, RecursionError) as error:
        raise QacapError(f"{file} is not JSON: {error}.") from None
    try:
        return TypeAdapter(shape).validate_python(content)
    except ValidationError as error:
        raise QacapError(f"{file} is not in {layout}: {_first_fault(error)}.") from None


def unreadable(error: OSError) -> QacapError:
    return QacapError(f"Cannot read {error.filename}: {error.strerror}.")


def _first_fault(error: ValidationError) -> str:
    fault = error.errors(include_url=False)[0]
    place = ".".join(map(str, fault["loc"])) or "the top level"
    if fault["type"] == "missing":
        return f"{place} is missing"
    if fault["type"] == "dataclass_type":
        return f"{place} should be an object"
    return f"{place} {fault['msg'].removeprefix('Input ')}"
