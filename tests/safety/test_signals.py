import hashlib
from math import log
from pathlib import Path

import pytest

from qacap import Caption, Word
from qacap.engine import Checker
from qacap.evidence.flaw_detector import CURRENT_DETECTOR, FOLDER
from qacap.evidence.gathering import gather_evidence
from qacap.safety.signals import CONSENSUS_MAPS, read_signals

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0" / "checkpoint"


def test_a_released_calibration_keeps_its_own_detector_and_signals(photos):
    evidence = gather_evidence(photos["Shaky clock"].resize((64, 48)))
    caption, check = (
        Caption("A clock.", 0.8, (Word("A", 0.9), Word("clock.", 0.7))),
        Checker(RELEASED),
    )
    scale = check.calibration.caption
    assert scale.flaw_detector != CURRENT_DETECTOR
    signals, _ = read_signals(caption, evidence, scale.signal_versions, scale.flaw_detector)
    # What 0.1.0 itself measured. The margin is for the encoder's precision on other processors.
    assert signals["unrecognisable"] == pytest.approx(0.865, abs=0.05)
    assert signals["length"] == log(10)
    assert signals["unrecognisable"] != evidence.flaws["unrecognisable"]
    assert check(caption, evidence).confidence == scale.chance(signals)
    assert "length" not in read_signals(caption, evidence)[0]


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.safetensors")), ids=lambda each: each.stem)
def test_a_detector_has_not_changed_since_it_was_named(file):
    assert hashlib.sha256(file.read_bytes()).hexdigest().startswith(file.stem)


def test_consensus_prefers_what_people_would_say_to_a_true_but_minor_detail(photos):
    evidence = gather_evidence(photos["Coffee"])
    main, minor, wrong = (
        read_signals(Caption(text, 0.5), evidence)[0]["consensus"]
        for text in ("A cup of coffee on a saucer.", "A wooden surface.", "A dog runs in the snow.")
    )
    assert main > minor > wrong


def test_the_consensus_maps_are_those_that_calibrations_were_fitted_on():
    assert hashlib.sha256(CONSENSUS_MAPS.read_bytes()).hexdigest().startswith("ac8f8bccffac9ca3")
