"""What the text in a cell means."""

import ast
import json
import logging
import math
import re
import unicodedata
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime, time

# What R, pandas, SQL, JavaScript and spreadsheets write where there is no value.
_NO_VALUE = frozenset(
    {"", "na", "n/a", "nan", "<na>", "null", "\\n", "undefined"}
    | {"#n/a", "#na", "#nv", "#n/d", "#n/b", "#value!", "#ref!", "#name?", "#num!", "#null!"}
    | {"#div/0!", "#spill!", "#calc!", "#error!"}
)
_PEOPLES_NAMES = frozenset({"Na", "Nan"})
# These can be real answers among words, as in "None, Minor, Major", but never among numbers.
_PLACEHOLDERS = frozenset(
    {"none", "nil", "missing", "n.a.", "-", "--", "\u2013", "\u2014", ".", "?"}
)
# The keys under which pipelines and Label Studio put the value itself.
_VALUE_KEYS = ("text", "caption", "generated_text", "raw", "rating", "number", "choices", "value")
_INVISIBLE = "\u200b\u200e\u200f\u2060\ufeff"
_EDGES = f" \t\n{_INVISIBLE}"
# Chinese and Japanese keyboards type ASCII's letters and digits in a wide form.
NARROWED = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_PLAIN = NARROWED | dict.fromkeys(map(ord, _INVISIBLE))
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:\.0+)?", re.ASCII)
_ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?E\+\d\d", re.ASCII)
# Text that was copied from a terminal has its colours, and a fixed-width export has NULs.
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;]*m|\x00")
_LONGEST_PYTHON_LIST = 100_000
# NumPy prints no commas between a list's texts or objects, and Python would join such texts.
_LIST_ITEM_END = re.compile(r"""('(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|\})(\s+(?=['"{]))?""")
_EXAMPLES_SHOWN = 3

log = logging.getLogger(__name__)


def cell_text(value: object) -> str:
    """Write a value as it would stand in a CSV file: 7.0 as 7, and a list as JSON."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    # A workbook stores a typed date as its midnight.
    if isinstance(value, datetime) and value.time() == time.min:
        value = value.date()
    is_nan = isinstance(value, float) and math.isnan(value)  # as pandas writes no value
    return "" if value is None or is_nan else str(value).strip()


def tidy(text: str) -> str:
    """Trim a cell, give its accents one form, and unwrap a list or object of one value."""
    text = unicodedata.normalize("NFC", _TERMINAL_CODE.sub("", text).strip().strip(_EDGES))
    if text.startswith(("[", "{")) and len(values := cell_values(text)) < 2:
        return "".join(values)
    return text


def cell_values(text: str) -> list[str]:
    """List the values in a cell, which is more than one if it holds a JSON or Python list."""
    with suppress(RecursionError, UnicodeError):
        if (nested := _nested(text)) is not None:
            # JSON can spell half of a character, which nothing else can store.
            values = (value.encode().decode() for value in _flattened(nested))
            return [unicodedata.normalize("NFC", value) for value in values if value]
    return [text] if text else []


def is_nested(text: str) -> bool:
    """Whether a cell holds a list or an object, and not one piece of text."""
    return _nested(text) is not None


def is_missing(text: str) -> bool:
    """Whether a cell is empty, or holds a program's mark for no value, such as NA or #N/A."""
    return text.casefold() in _NO_VALUE and text not in _PEOPLES_NAMES


def is_placeholder(text: str) -> bool:
    """Whether a cell that should hold a number or a sentence holds no value, or None or a dash."""
    return text.casefold() in _NO_VALUE or text.casefold() in _PLACEHOLDERS


def describe_missing(column: str, text: str) -> str:
    """Say what is wrong with a cell that needs a value and has none."""
    state = f"{text}, which stands for no value" if text else "empty"
    return f"the {column} is {state}. Fill it in, or delete the row."


def is_rounded_number(text: str) -> bool:
    """Whether a cell is a long number that a spreadsheet has cut short, such as 1.23457E+11."""
    return bool(_ROUNDED_NUMBER.fullmatch(text))


def name_key(name: str) -> str:
    """Return what all spellings of a name share: i1 and I1 have one key, as do 009, 9 and 9.0."""
    key = " ".join(unicodedata.normalize("NFC", name.translate(_PLAIN).casefold()).split())
    key = key.removesuffix(".") or key
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(key)) else key


def _nested(text: str) -> object:
    if not (text.startswith(("[", "{")) and text.endswith(("]", "}"))):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    # pandas writes a list into a CSV file as Python prints it.
    if text.startswith(("['", '["', "{'", "[{'")) and len(text) <= _LONGEST_PYTHON_LIST:
        errors = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
        with suppress(*errors), warnings.catch_warnings(action="ignore"):
            with_commas = _LIST_ITEM_END.sub(lambda end: end[1] + ("," if end[2] else ""), text)
            return json.loads(json.dumps(ast.literal_eval(with_commas)))
    return None


def _flattened(value: object) -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _flattened(each)
    elif isinstance(value, dict) and len(keys := value.keys() & set(_VALUE_KEYS)) == 1:
        yield from _flattened(value[keys.pop()])
    elif isinstance(value, dict) and {"answer", "answer_confidence"} <= value.keys():  # as in VQA
        yield from _flattened(value["answer"])
    else:
        yield cell_text(value)


class Spellings:
    """The names in one column, each under the spelling that came first."""

    def __init__(self, column: str, known: Collection[str] = ()) -> None:
        """`known` names were met before this table, and keep their spelling."""
        self._column = column
        self._first_of_key = {name_key(name): name for name in known}
        self._first_of_name = {name: name for name in known}

    def first(self, name: str) -> str:
        """Return the name as it was spelt when it was first met."""
        if name not in self._first_of_name:
            self._first_of_name[name] = self._first_of_key.setdefault(name_key(name), name)
        return self._first_of_name[name]

    def report(self) -> None:
        """Say which spellings were taken for one name, in case they were meant as two."""
        merged = [f"{name} as {to}" for name, to in self._first_of_name.items() if name != to]
        if merged:
            hidden = len(merged) - _EXAMPLES_SHOWN
            more = f", and {hidden:,} more" if hidden > 0 else ""
            examples = ", ".join(merged[:_EXAMPLES_SHOWN])
            log.warning("In the column %s, read %s%s.", self._column, examples, more)
