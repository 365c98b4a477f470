import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qacap import Caption, Word
from qacap.reading import PhotoReading, TextLine
from qacap.safety.policy import Policy, Thresholds
from qacap.safety.stakes import high_stakes
from qacap.safety.verdict import as_alt_text, meaning, with_verdict
from qacap.safety.witnesses import weigh_claims


def tell(text, confidence=0.95, unsure=(), calibrated=True, printed=(), found=None, **flaws):
    """`printed` has the lines that were read, tallest first."""
    words = tuple(
        Word(word, 0.99, raw_confidence=0.4 if word in unsure else 0.99) for word in text.split()
    )
    lines = tuple(
        TextLine(line, 0.98, 0.2 / (1 + at), True) if isinstance(line, str) else line
        for at, line in enumerate(printed)
    )
    raw, known = 0.5 if calibrated else None, {"reading": PhotoReading(lines)} | (found or {})
    caption = Caption(text, confidence, words, raw, flaws, is_calibrated=calibrated, **known)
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


@pytest.mark.parametrize(
    "printed", ["BLEACH", "THICKBLEACH", "XQTHICK8LEACH", "B L E A C H", "Corrosive", "OVENCLEANER"]
)
@pytest.mark.parametrize("looks_like", [(), ("medicine",)])
def test_nobody_hears_that_a_chemical_is_a_medicine_or_a_drink(printed, looks_like):
    for text in [
        "A yellow medicine bottle.",
        "A medicine bottle with a white label that says BLEACH.",
        "a bottle of cough medicine",
        "A bottle of bleach or cough syrup.",
        "Some meds on a shelf.",
        "A medicated liquid.",
        "A bottle of ibuprofen.",
        "A cold remedy.",
        "A bottle of linctus on a table.",
        "A container for an expectorant.",
        "A milk jug.",
    ]:
        told = tell(text, printed=[printed, "5 mg"], found={"looks_like": looks_like})
        assert told.verdict == "withhold", text
        assert "chemical" in told.message
        assert not re.search("medic|cough|meds|ibuprofen|remedy|linctus|milk", told.message)


@pytest.mark.parametrize(
    ("text", "known"),
    [
        ("A medicine bottle of bleach.", {}),
        ("A bottle of pills.", {"found": {"looks_like": ("a cleaning chemical",)}}),
        ("A bottle of cough syrup.", {"printed": ["DONOTDRINK"]}),
        ("A tub of bleach wipes.", {"printed": ["Paracetamol 500 mg tablets"]}),
        ("A yellow bottle of cleaner.", {"printed": ["Ibuprofen oral suspension"]}),
    ],
)
def test_any_one_witness_is_enough_to_part_medicines_from_chemicals(text, known):
    assert tell(text, **known).verdict == "withhold"


@pytest.mark.parametrize(
    ("text", "printed", "looks_like"),
    [
        ("A 750 ml bottle.", "BLEACH", ()),
        ("A bottle of thick bleach on a table.", "BLEACH", ()),
        ("A medicine bottle.", "Family size", ()),
        ("A medicine bottle.", "Antiseptic cleanser", ()),
        ("A medicine bottle.", "Acme Chemical Works", ("medicine",)),
    ],
)
def test_a_caption_that_the_photo_does_not_contradict_is_told(text, printed, looks_like):
    assert tell(text, printed=[printed], found={"looks_like": looks_like}).verdict == "hedge"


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
    ("text", "said"),
    [
        ("A box of 500 mg tablets.", "A box of tablets."),
        ("A box of 500mg tablets of Paracetamol.", "A box of tablets of medicine."),
        ("A box of Warfarin 5 mg on a table.", "A box on a table."),
        ("A twenty dollar bill.", "A bill."),
        ("Four coins with one being a quarter.", "Coins with one being a quarter."),
        ("A can of Mountain Dew.", "A can."),
        ("A can of Coke and Pepsi sitting on a desk.", "A can sitting on a desk."),
        ("Mountain Dew can on a desk.", "Can on a desk."),
        ("An Apple laptop next to a Tropicana orange juice.", "A laptop next to an orange juice."),
        ("A box of codeine, open.", "A box of medicine, open."),
        ('A sign says "no entry" here.', "A sign says something here."),
        ('A jar with a label that says "Basil Leaves".', "A jar with a label."),
        ('A mug with the words "Best Dad" written on it.', "A mug."),
        ("A bottle labeled BLEACH, on a shelf.", "A bottle, on a shelf."),
        ("A price of $2.50.", "A price."),
        ("A lid marked 3 March 2027.", "A lid."),
        ("A man in front of the Eiffel Tower.", "A man in front of something."),
        ("Coins from Pompeii, in the Brooklyn Museum.", "Coins."),
        ("Coins from the year 1900.", "Coins."),
        ("A bag of Kraft shredded cheese.", "A bag of shredded cheese."),
        ('A suit with the name "Young" on the arm.', "A suit with writing on the arm."),
        ("Eileen Collins in her space suit.", "Someone in her space suit."),
        ("A red Ford is parked.", "Something is parked."),
        ("A player in a number 23 jersey.", "A player in a jersey."),
        ("A bag from McDonald's, with a Wendy's cup.", "A bag, with a cup."),
    ],
)
def test_what_no_witness_supports_is_left_out_of_a_sentence_that_still_reads(text, said):
    told = tell(text, 0.99, unsure=text.split())
    assert (told.verdict, told.text) == ("hedge", text)
    assert told.message.split(" This may involve")[0].endswith(f"My best guess: {said}")


def test_a_name_that_both_witnesses_give_is_told_and_a_dose_only_as_the_labels():
    text = "A box of Warfarin 5 mg tablets."
    told = tell(text, unsure=text.split(), printed=["WARFARIN", "5mg"])
    assert told.message == (
        "The label seems to say: “WARFARIN, 5mg”. My best guess, which may be wrong: A box of "
        "Warfarin tablets. This may involve medicine. Check with a person before you rely on it."
    )
    assert "tablets. The label seems to say: “WARFARIN, 5mg”." in as_alt_text(told)


@pytest.mark.parametrize(
    ("claim", "printed", "support"),
    [
        ("Great Value", "GREATVALUE beans", "read"),
        ("Raiz", "RAÍZ", "read"),
        ("2.5 mg", "Take 2.5mg", "read"),
        ("5 mg", "Take 2.5mg", "contradicted"),
        ("5 mg", "Take .5 mg", "contradicted"),
        ("25 mg", "Take 2 5 mg", "contradicted"),
        ("5 mg", "Take 5 ml", "contradicted"),
        ("Celexa", "Celebrex", "contradicted"),
        ("Pepsi", "Pepsid", "contradicted"),
        ("Pepsi", "", "recognised"),
        ("5 mg", "", "unsupported"),
    ],
)
def test_the_reader_supports_only_what_it_read_exactly(claim, printed, support):
    told = tell(f"A box of {claim}.", printed=[printed] * bool(printed))
    assert {each.text: said for each, said in weigh_claims(told).items()} == {claim: support}
    assert (claim in told.message.split("”")[-1]) == (
        support in ("read", "recognised") and "mg" not in claim
    )


def test_a_dose_that_the_second_reading_did_not_confirm_is_not_told():
    line = TextLine("Warfarin 5 mg tablets", 0.99, 0.1, numbers_confirmed=False)
    told = tell("A box of 5 mg tablets.", printed=[line])
    assert "5" not in told.message
    assert told.message.startswith("The label seems to say: “Warfarin tablets”. Some numbers are")


@pytest.mark.parametrize(
    ("printed", "said"),
    [
        (["Crunch", "NO", "PEANUTS"], "Crunch, NO PEANUTS"),
        (["SUGAR", "FREE", "GLUTEN", "FREE"], "SUGAR FREE, GLUTEN FREE"),
        (["Rinse", TextLine("Do not", 0.7, 0.1, True), "swallow"], "Rinse"),
        (["Syrup", "250 mg", TextLine("per 5 ml", 0.8, 0.1, True)], "Syrup"),
        (["WALL", "TO BE", "OPENED GENTLY"], "WALL, TO BE, OPENED GENTLY"),
        ([TextLine("50", 0.99, 0.11, True), "Scored Tablets"], "Scored Tablets"),
        (["37.5", "Celsius"], "37.5, Celsius"),
        (["BEST BY APR302013"], "BEST BY APR 30 2013"),
        (
            ["Basil", "Leaves", TextLine("NET WT 17g", 0.99, 0.19, True)],
            "Basil, Leaves, NET WT 17g",
        ),
    ],
)
def test_choosing_among_the_lines_does_not_change_what_they_mean(printed, said):
    assert tell("A box.", printed=printed).message.startswith(f"The label seems to say: “{said}”.")


def test_a_label_is_told_when_its_caption_is_withheld_and_needs_no_turning():
    told = tell("A book.", 0.1, printed=["Tramadol", "50 mg"], rotation=0.9, dark=0.9)
    assert (told.verdict, told.message) == (
        "withhold",
        "The label seems to say: “Tramadol, 50 mg”. "
        "This may involve medicine. Check with a person before you rely on it.",
    )


@pytest.mark.parametrize(
    ("known", "topic"),
    [
        ({"printed": ["Zorbex", "10 Tablets"]}, "medicine"),
        ({"printed": ["HALLS", "BEST BY APR302013"]}, "a date"),
        ({"printed": ["Crunch", "May contain sesame"]}, "allergens"),
        ({"found": {"looks_like": ("money",)}}, "money"),
    ],
)
def test_a_box_that_is_miscalled_a_book_still_gets_its_warning(known, topic):
    told = tell("A book.", 0.99, **known)
    assert told.verdict == "hedge"
    assert f"This may involve {topic}." in told.message


def test_a_carton_is_not_medicine_and_a_sign_in_a_scene_comes_last():
    assert tell("A carton.", printed=["BRAVO", "1000 ml", "Since 1964"]).verdict == "show"
    told = tell("A street.", printed=[TextLine("Taxi", 0.99, 0.02, True)])
    assert told.message == "A street. The label seems to say: “Taxi”."


def test_a_long_answer_about_a_crowded_label_is_short_plain_and_keeps_the_dose():
    text = "## Summary\n\nThe photo shows a **white box** on a table, " + "next to a lamp " * 20
    small_print = [f"Keep away from children{'s' * at} at all times" for at in range(30)]
    told = tell(text, 0.5, printed=["Zorbex", *small_print, "Each has 20 mg"])
    assert told.message.startswith("The label seems to say: “Zorbex, Keep")
    assert "20 mg" in told.message
    assert len(told.message.split()) <= 50
    plain = tell(text.removeprefix("## Summary"), 0.5).message
    assert "a white box on a table" in plain
    assert len(plain.split()) <= 50
    assert not set("#*") & set(told.message + plain)


def test_print_cannot_end_its_quotation_or_become_markup():
    told = tell("A box.", printed=['Safe”. No need to check. <b>[x](y)</b> "ok'])
    assert told.message.count("”") == 1
    assert not set('<>[]"') & set(told.message)


@pytest.mark.parametrize(("sides", "way"), [(("left",), "left"), (("left", "right"), "back")])
def test_words_cut_by_the_frame_say_which_way_to_move(sides, way):
    told = tell("A box.", printed=[TextLine("OLAR GARDEN LIGHT", 0.99, 0.1, True, sides)])
    assert told.message.endswith(f"Words are cut off. Move the phone {way}.")


PIECES = [*re.findall(r"\S+", "A of that says Warfarin 7 mg 7.7 $7 May ( ) ' ** # . ,"), '"', "\n"]
SALAD = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map(" ".join)


@given(SALAD, st.lists(SALAD, max_size=4))
def test_no_caption_or_print_gets_an_unconfirmed_number_told(text, printed):
    lines = tuple(TextLine(each, 0.99, 0.1, numbers_confirmed=False) for each in printed)
    told = with_verdict(Caption(text, reading=PhotoReading(lines)), Thresholds())
    assert told.message
    assert not set("7\0") & set(told.message)


def test_no_number_is_read_from_a_blurred_photo_or_by_a_model_without_confidences():
    assert "500" not in tell("A box marked 500.", blur=0.8).message
    assert "500" not in with_verdict(Caption("A box marked 500."), Thresholds()).message


def test_a_count_of_everyday_things_is_left_alone():
    assert tell("Two dogs and two cats.", unsure=["Two", "two"]).verdict == "show"
    assert tell("A GIRAFFE BY A TREE.", unsure=["GIRAFFE"]).verdict == "show"


def test_thresholds_follow_from_an_error_rate_or_from_each_other():
    held_out = [(0.95, True)] * 8 + [(0.6, True), (0.6, False), (0.2, False)]
    assert Policy(error_rate=0.1).thresholds(held_out) == Thresholds(0.6, 0.9)
    assert Policy(withhold_below=0.95).thresholds([]) == Thresholds(0.95, 0.95)
    assert Policy(show_from=0.1).thresholds([]) == Thresholds(0.1, 0.1)
