from dataclasses import replace

import pytest

from qacap.compare import WITHOUT_CONTEXT
from qacap.evidence.gathering import gather_evidence
from qacap.models.loading import fingerprint_of
from qacap.pipeline import Checker
from qacap.safety.policy import Policy
from qacap.ui.captioning.gallery import read_gallery
from qacap.ui.captioning.views import Views
from scripts.build.examples import gallery_views


def test_the_gallery_is_what_the_shipped_weights_and_calibrations_give():
    """If this fails, run `python -m scripts.build.examples`."""
    wanted, gallery = list(gallery_views()), read_gallery()
    assert {each.key for each in wanted} == gallery.keys()
    for each in {each.pair: each for each in wanted if each.distortion is None}.values():
        for answer in gallery[each.key].answers:
            model, stored = answer.model.removesuffix(WITHOUT_CONTEXT), answer.caption
            assert answer.fingerprint == fingerprint_of(model)
            raw = replace(stored, confidence=stored.raw_confidence)
            again = Checker(model)(raw, gather_evidence(each.open()))
            assert again.confidence == pytest.approx(stored.confidence, abs=0.1)


def test_the_gallery_follows_the_operators_thresholds():
    view = Views(Policy(withhold_below=1)).recall(next(gallery_views()))
    assert [each.caption.verdict for each in view.comparison.answers] == ["withhold"] * 2
