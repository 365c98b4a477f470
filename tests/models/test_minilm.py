"""Calibrations and `context-gru` were fitted to the vectors of release 0.1.0, pinned here."""

import pytest
import torch

from qacap.models.encoders.minilm import sentence_vector, word_vectors

SENTENCE = "A box of Paracetamol, 500 mg."


def test_a_sentence_has_its_released_vector():
    assert sentence_vector(SENTENCE)[:4].tolist() == pytest.approx(
        [0.0046, 0.0118, -0.0362, 0.0093], abs=1e-4
    )


def test_a_word_of_several_tokens_has_its_released_vector():
    (vectors,) = word_vectors([SENTENCE.split()])
    assert vectors.shape == (6, 384)
    assert vectors[3, :4].tolist() == pytest.approx([0.0909, -0.3096, -0.2705, -0.0065], abs=1e-4)


def test_a_words_vector_is_the_same_beside_longer_and_empty_sentences():
    words = SENTENCE.split()
    empty, short, _ = word_vectors([[], words, words * 2])
    torch.testing.assert_close(short[:6], word_vectors([words])[0], atol=1e-4, rtol=0)
    assert not torch.cat([empty, short[6:]]).any()


def test_a_text_longer_than_the_model_reads_is_cut():
    torch.testing.assert_close(sentence_vector("word " * 600), sentence_vector("word " * 126))
