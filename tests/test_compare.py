import numpy as np
import pytest

from qacap.compare import differing_words, where_it_looked


@pytest.mark.parametrize(
    ("first", "second", "only_first", "only_second"),
    [
        ("A bottle of pills.", "A bottle of seasoning.", ["pills."], ["seasoning."]),
        ("A dog.", "a dog on a bed.", [], ["on", "a", "bed."]),
        ("Take 2.5 mg.", "Take 25 mg.", ["2.5"], ["25"]),
        ("A £5 note.", "A $5 note.", ["£5"], ["$5"]),
        ("", "A cat.", [], ["A", "cat."]),
    ],
)
def test_differing_words(first, second, only_first, only_second):
    words = first.split(), second.split()
    marked = [
        [word for word, differs in zip(side, marks, strict=True) if differs]
        for side, marks in zip(words, differing_words(*words), strict=True)
    ]
    assert marked == [only_first, only_second]


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ([(7, 0)], "mostly lower left"),
        ([(0, 7)], "mostly upper right"),
        ([(3, 4), (4, 4)], "mostly centre"),
        ([(0, 3), (0, 4), (7, 0), (7, 7), (4, 0)], "partly top"),
        (list(np.ndindex(8, 8)), "spread across the photo"),
    ],
)
def test_a_heatmap_in_words(cells, said):
    attention = np.zeros((8, 8))
    attention[tuple(np.transpose(cells))] = 1 / len(cells)
    assert where_it_looked(attention) == said
