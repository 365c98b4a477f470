from dataclasses import astuple

import pytest

from qacap.metrics.scores import References, estimate, estimate_difference, signature
from tests.support.peer_scores import peer_scores, qacap_scores, real_sets


def test_scores_are_those_of_pycocoevalcap(captions):
    expected = {
        "bleu1": 82.142857,
        "bleu2": 78.490218,
        "bleu3": 77.309128,
        "bleu4": 75.571173,
        "rouge_l": 56.25,
        "cider": 396.712948,
    }
    assert qacap_scores(*captions) == pytest.approx(expected)


@pytest.mark.usefixtures("_java")
def test_real_captions_score_as_in_pycocoevalcap(real_data):
    name = "vizwiz/annotations/val-text-only.json"
    references, predictions = next(each[1:] for each in real_sets(real_data) if each[0] == name)
    sample = references[:500], predictions[:500]
    assert qacap_scores(*sample) == pytest.approx(peer_scores(*sample), abs=0.01)


def test_a_subset_keeps_the_whole_sets_idf(captions):
    references, predictions = captions
    measured = References(references).measure(predictions)
    assert measured.cider_of_each == pytest.approx([164.844755, 422.007037, 1000, 0])
    assert estimate([measured.subset([1])])["cider"].value == pytest.approx(422.007037)


def test_empty_predictions_score_nothing(captions):
    estimates = estimate([References(captions[0]).measure(["", " ", "...", ""])])
    assert {astuple(each) for each in estimates.values()} == {(0, 0, 0)}


def test_measuring_one_system_leaves_no_trace_on_the_next(captions):
    references, predictions = References(captions[0]), captions[1]
    first = estimate([references.measure(predictions)])
    references.measure(["Words never seen before"] * 4)
    assert estimate([references.measure(predictions)]) == first


def test_a_difference_is_paired_over_images(captions):
    measured = References(captions[0]).measure(captions[1])
    for difference in estimate_difference([measured], [measured]).values():
        assert astuple(difference) == pytest.approx((0, 0, 0))


def test_several_runs_give_their_mean_and_an_interval_that_spans_them():
    references = References([["a red cup here"], ["one old dog there"]])
    right = references.measure(["a red cup here", "one old dog there"])
    wrong = references.measure(["no", "no"])
    assert astuple(estimate([right, wrong])["rouge_l"]) == pytest.approx((50, 0, 100))
    difference = estimate_difference([wrong], [right, wrong])["rouge_l"]
    assert astuple(difference) == pytest.approx((-50, -100, 0))


def test_runs_on_different_images_are_refused(captions):
    measured = References(captions[0]).measure(captions[1])
    with pytest.raises(ValueError, match="same images"):
        estimate_difference([measured], [measured.subset([0, 1])])


def test_the_signature_follows_the_references_but_not_their_order(captions):
    references = captions[0]
    original = signature(References(references))
    assert original.startswith("images:4|refs:1-3|")
    assert signature(References([each[::-1] for each in references[::-1]])) == original
    assert signature(References([*references[:2], ["A jug."], references[3]])) != original
