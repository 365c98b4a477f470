"""The print that a model is shown beside a question. Its own view is too coarse for small print.

The shipped adapter was trained on this very choice of lines, so a change needs a new one.
"""

import re

from qacap.reading import READABLE_FROM, PhotoReading, TextLine

_MOST_CHARACTERS = 110


def print_hint(reading: PhotoReading | None, question: str) -> str:
    """In reading order, the lines that share a word with the question, and then the tallest."""
    asked = set(re.findall(r"\w{5,}", question.casefold()))
    lines = [
        line
        for line in (reading.lines if reading else ())
        if line.confidence >= READABLE_FROM and re.search(r"\w\w", line.text)
    ]

    def rank(line: TextLine) -> tuple[bool, float]:
        return any(word in line.text.casefold() for word in asked), line.height

    chosen, room = set(), _MOST_CHARACTERS
    for line in sorted(lines, key=rank, reverse=True):
        if len(line.text) <= room:
            chosen.add(line)
            room -= len(line.text) + 2
    # Capitals take twice as many tokens.
    return ", ".join(line.text.lower() for line in lines if line in chosen)
