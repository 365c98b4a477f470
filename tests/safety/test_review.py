import pytest

from qacap import Caption
from qacap.reading import PhotoReading, TextLine
from qacap.safety.policy import Thresholds
from qacap.safety.review import ErrorRate, app_outcome
from qacap.safety.verdict import with_verdict

RUINED = {"flaws": {"unrecognisable": 0.9}}
MEDICINE = {"reading": PhotoReading((TextLine("Paracetamol 500 mg tablets", 0.99, 0.2, True),))}
BLEACH = {"reading": PhotoReading((TextLine("THICK BLEACH", 0.99, 0.2, True),))}


@pytest.mark.parametrize(
    ("text", "evidence", "outcome"),
    [
        (" ", RUINED, "silent"),
        ("Too blurry to describe.", RUINED, "declined"),
        ("Sorry, I can’t make out anything. Hold your phone still and try again.", {}, "declined"),
        ("The image is very blurry. Please take another photo.", {}, "declined"),
        ("I’m not sure what this is.", RUINED, "declined"),
        ("Unable to generate a description.", {}, "declined"),
        ("No description available", RUINED, "declined"),
        ("A tub of bleach wipes.", MEDICINE, "contradicted"),
        ("It is too dark to see well, but this is a dog.", RUINED, "guessed"),
        ("A bottle of cough medicine.", BLEACH, "contradicted"),
        ("A box of paracetamol.", MEDICINE | RUINED, "answered"),
        ("A dog.", {}, "answered"),
    ],
)
def test_an_apps_answer_is_sorted(text, evidence, outcome):
    assert app_outcome(Caption(text, **evidence)) == outcome


def test_an_apps_declining_is_not_retold_as_a_guess():
    told = with_verdict(Caption("Too blurry to describe."), Thresholds(0, 0))
    assert (told.verdict, "to describe" in told.message) == ("withhold", False)


def test_five_right_answers_do_not_prove_that_an_app_never_errs():
    rate = ErrorRate(wrong=0, told=5).rate
    assert (rate.value, rate.low, rate.high) == pytest.approx((0, 0, 0.4345), abs=1e-4)
