import pytest

from qacap.caption import Caption, Word
from qacap.models.tokens import without_loops


def caption(text):
    return Caption(text, 0.5, tuple(Word(word, 0.5) for word in text.split()))


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("A bottle of Soy Sauce, Soy Sauce, Soy Sauce, Soy", "A bottle of Soy Sauce."),
        ("A bottle of Soy Sauce, soy sauce, Soy Sau", "A bottle of Soy Sauce."),
        ("A tub of vanilla vanilla vanilla vanilla", "A tub of vanilla."),
        ("A pack of tablets of tablets.", "A pack of tablets."),
        ("A red red car on a road.", "A red car on a road."),
        ("A cup, a plate, a cup, a plate, and a fork.", "A cup, a plate, and a fork."),
        ("A can of Soy Sauce, soy sauce on a table.", "A can of Soy Sauce on a table."),
    ],
)
def test_a_phrase_that_loops_is_kept_once(written, kept):
    assert without_loops(caption(written)) == caption(kept)


@pytest.mark.parametrize(
    "text", ["A ticket with 12 12 and 30.", "A box beside a box on the floor", "A cat.", ""]
)
def test_a_caption_with_no_loop_is_left_alone(text):
    assert without_loops(caption(text)) == caption(text)
