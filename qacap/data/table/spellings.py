"""Keeping one item, rater or system from becoming two because its name is spelt in two ways."""

import logging
from collections.abc import Collection

from qacap.data.table.cells import name_key

_EXAMPLES_SHOWN = 3

log = logging.getLogger(__name__)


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
