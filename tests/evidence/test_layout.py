import cmath

import pytest

from qacap.evidence.layout import in_reading_order
from qacap.reading import PhotoReading, TextLine


def laid_out(*pieces, degrees=0):
    """Each piece is its text, its left and right ends, and its row."""
    turn = cmath.rect(1, cmath.pi * degrees / 180)
    lines = []
    for text, left, right, row in reversed(pieces):
        start, end = (complex(x, 0.03 * row) * turn for x in (left, right))
        ends = start.real, start.imag, end.real, end.imag
        lines.append(TextLine(text, 0.99 * bool(text), 0.03, True, ends=ends))
    return in_reading_order(PhotoReading(tuple(lines), quarter_turns=round(degrees / 90) % 4)).text


@pytest.mark.parametrize("degrees", [0, 20, 100, 180])
def test_columns_and_paragraphs_are_kept_however_the_page_lies(degrees):
    left = [("Soup of", 0, 0.4, 2), ("the day", 0, 0.3, 3), ("Salad", 0, 0.4, 5)]
    right = [("Apple pie", 0.5, 0.9, 2), ("", 0.5, 0.9, 3), ("Cheese", 0.5, 0.9, 5)]
    assert laid_out(("Lunch", 0.2, 0.7, 0), *left, *right, degrees=degrees) == (
        "Lunch\n\nSoup of\nthe day\n\nSalad\n\nApple pie\n[1 line could not be read]\n\nCheese"
    )


def test_a_price_stays_with_its_item():
    rows = [("Milk", 0, 0.2, 0), ("1.20", 0.8, 0.9, 0), ("Bread", 0, 0.2, 1), ("0.95", 0.8, 0.9, 1)]
    assert laid_out(*rows).split() == ["Milk", "1.20", "Bread", "0.95"]


def test_a_row_of_numbers_is_not_given_as_whole_if_its_last_was_not_read():
    assert laid_out(("04 07 12", 0, 0.2, 0), ("", 0.22, 0.25, 0)).endswith("could not be read]")
    assert laid_out(("Salad", 0, 0.2, 0), ("", 0.22, 0.25, 0)) == "Salad"
