import pytest

from qacap import Caption, Word
from qacap.safety.policy import Policy, Thresholds
from qacap.safety.stakes import high_stakes
from qacap.safety.verdict import meaning, with_verdict


def tell(text, confidence=0.95, unsure=(), calibrated=True, **flaws):
    words = tuple(
        Word(word, 0.99, raw_confidence=0.4 if word in unsure else 0.99) for word in text.split()
    )
    caption = Caption(
        text, confidence, words, 0.5 if calibrated else None, flaws, is_calibrated=calibrated
    )
    return with_verdict(caption, Thresholds(0.3, 0.8))


def test_confidence_decides_between_the_three_verdicts():
    shown, hedged, withheld = (tell("A cat.", confidence) for confidence in (0.8, 0.3, 0.29))
    assert (shown.verdict, shown.message) == ("show", "A cat.")
    assert hedged.verdict == "hedge"
    assert hedged.message.startswith("This may be wrong: about 7 in 10")
    assert withheld.verdict == "withhold"
    assert "cat" not in withheld.message
    assert "Try again" in withheld.message
    assert meaning(hedged) == "About 3 in 10 captions with this score are right."


def test_an_unrecognisable_photo_is_withheld_with_one_piece_of_advice():
    told = tell("Scissors cutting paper.", 0.99, unrecognisable=0.9, blur=0.9, dark=0.6)
    assert told.verdict == "withhold"
    assert told.message == (
        "I cannot make out anything in this photo. Too dark. Turn on a light and try again."
    )


def test_an_uncalibrated_model_is_never_taken_at_its_word():
    told = tell("A cat.", 0.99, calibrated=False)
    assert told.verdict == "hedge"
    assert "not calibrated" in meaning(told)


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("A box of IBUPROFEN.", "medicine"),
        ("A label reading 2.5mg.", "medicine"),
        ("Some pills on a plate.", "medicine"),
        ("A crumpled twenty dollar bill.", "money"),
        ("A sign that says £5.", "money"),
        ("A bag of peanuts.", "allergens"),
        ("A lid marked 03/04/27.", "a date"),
        ("A tin, best before March.", "a date"),
        ("A bottle of bleach.", "a cleaning chemical"),
    ],
)
def test_a_high_stakes_caption_always_carries_a_warning(text, topic):
    told = tell(text, 0.99)
    assert told.verdict == "hedge"
    assert told.message.endswith(f"involve {topic}. Check with a person before you rely on it.")


@pytest.mark.parametrize(
    "text", ["A pillow on a bed.", "A doughnut.", "A billboard.", "A tablet.", "Men marching."]
)
def test_everyday_words_raise_no_warning(text):
    assert high_stakes(text) == []


@pytest.mark.parametrize(
    ("text", "unsure", "said"),
    [
        ("A box of 500 mg tablets.", ["500"], "A box of (unclear number) mg tablets."),
        ("A twenty dollar bill.", ["twenty"], "A (unclear number) dollar bill."),
        ("A can of Mountain Dew.", ["Dew."], "A can of (unclear name)."),
        ("A box of codeine, open.", ["codeine,"], "A box of (unclear name), open."),
        ('A sign says "no entry" here.', ['entry"'], "A sign says (unclear name) here."),
        ("A price of $2.50.", ["$2.50."], "A price of (unclear number)."),
        ("A box of 500 mg tablets.", ["box"], "A box of 500 mg tablets."),
    ],
)
def test_an_unsure_number_or_name_is_never_stated(text, unsure, said):
    told = tell(text, 0.99, unsure)
    assert told.verdict == "hedge"
    assert f"My best guess: {said}" in told.message
    assert told.text == text


def test_no_number_is_read_from_a_blurred_photo_or_by_a_model_without_confidences():
    assert "500" not in tell("A box marked 500.", blur=0.8).message
    assert "500" not in with_verdict(Caption("A box marked 500."), Thresholds()).message


def test_a_count_of_everyday_things_is_left_alone():
    assert tell("Two dogs and two cats.", unsure=["Two", "two"]).verdict == "show"


def test_thresholds_follow_from_an_error_rate_or_from_each_other():
    held_out = [(0.95, True)] * 8 + [(0.6, True), (0.6, False), (0.2, False)]
    assert Policy(error_rate=0.1).thresholds(held_out) == Thresholds(0.6, 0.9)
    assert Policy(withhold_below=0.95).thresholds([]) == Thresholds(0.95, 0.95)
    assert Policy(show_from=0.1).thresholds([]) == Thresholds(0.1, 0.1)
