import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics.lib_ter import translation_edit_rate

from qacap.data import read_split
from qacap.metrics.ter import align, right_words
from qacap.metrics.tokenizer import tokenize

# Few distinct words, so that there is much to shift.
sentences = st.lists(st.sampled_from("abcde"), max_size=12)


@settings(max_examples=300)
@given(sentences, sentences.filter(bool))
def test_edit_counts_are_sacrebleus(words, reference):
    assert align(words, reference).edits == translation_edit_rate(words, reference)[0]


@pytest.mark.parametrize("name", ["flickr8k", "vizwiz"])
def test_edit_counts_are_sacrebleus_on_real_captions(real_data, name):
    for photo in read_split(real_data / name, "dev", 300):
        first, last = tokenize(photo.captions[0]), tokenize(photo.captions[-1])
        assert align(first, last).edits == translation_edit_rate(first, last)[0]


@pytest.mark.parametrize(
    ("caption", "references", "wrong"),
    [
        ("A twenty dollar bill.", ["a one dollar bill"], ["twenty"]),
        ("On a bed, a cat.", ["A cat on a bed ."], []),
        ("A dog on grass.", ["Two cats sleep.", "A dog runs on sand."], ["grass."]),
        ("A cat's bed, red.", ["a dog 's bed , red"], ["cat's"]),
        ("A cat.", ["..."], ["A", "cat."]),
    ],
)
def test_words_are_marked_against_the_closest_reference(caption, references, wrong):
    marks = zip(caption.split(), right_words(caption.split(), references), strict=True)
    assert [word for word, right in marks if not right] == wrong
