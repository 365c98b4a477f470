import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qacap import Caption, Word
from qacap.reading import Barcode, PhotoReading, TextLine
from qacap.safety.policy import Policy, Thresholds
from qacap.safety.verdict import as_alt_text, meaning, reason, with_verdict
from qacap.safety.witnesses import weigh_claims

MEDICINE = {"looks_like": ("medicine",)}


def line(text, height=0.1, confidence=0.98, confirmed=True, **more):
    return TextLine(text, confidence, height, confirmed, **more)


def tell(text, confidence=0.95, unsure=(), calibrated=True, printed=(), found=None, **flaws):
    """`printed` has the lines that were read, tallest first. None is the neighbour of another."""
    words = tuple(
        Word(word, 0.99, raw_confidence=0.4 if word in unsure else 0.99) for word in text.split()
    )
    lines = tuple(
        line(each, 0.2 - at / 400) if isinstance(each, str) else each
        for at, each in enumerate(printed)
    )
    raw, known = 0.5 if calibrated else None, {"reading": PhotoReading(lines)} | (found or {})
    caption = Caption(text, confidence, words, raw, flaws, is_calibrated=calibrated, **known)
    return with_verdict(caption, Thresholds(0.3, 0.8))


@pytest.mark.parametrize(
    ("confidence", "verdict", "message"),
    [
        (0.8, "show", "A cat."),
        (0.6, "hedge", "Probably a cat."),
        (0.3, "hedge", "I may be wrong: a cat."),
        (0.29, "withhold", "I am not sure what this is. Try from further away."),
    ],
)
def test_confidence_decides_the_verdict_and_the_grade_of_doubt(confidence, verdict, message):
    told = tell("this is a picture of a cat", confidence)
    assert (told.verdict, told.message) == (verdict, message)


@pytest.mark.parametrize(
    ("told", "why"),
    [
        (tell("A cat.", 0.76, unrecognisable=0.9), "Nothing can be made out"),
        (tell("A cat.", 0.1), "too low to tell it."),
        (tell("A cat.", 0.5), "too low to tell it plainly"),
        (tell("Some pills.", 1), "may show medicine"),
        (tell("A can of Fanta.", 1, unsure=["Fanta."]), "a name or a number"),
        (tell("Some pills.", 1, printed=["BLEACH"]), "confuse a chemical"),
        (tell("A cat."), "is high"),
    ],
)
def test_every_verdict_has_its_reason(told, why):
    assert why in reason(told)


def test_an_uncalibrated_model_is_never_taken_at_its_word():
    told = tell("A cat.", 0.99, calibrated=False)
    assert (told.verdict, told.message) == ("hedge", "I may be wrong: a cat.")
    assert "not calibrated" in meaning(told)
    assert meaning(tell("A cat.", 0.3)) == "About 3 in 10 captions with this score are right."


@pytest.mark.parametrize(
    ("confidence", "flaws", "cure"),
    [
        (0.99, {"unrecognisable": 0.9, "blur": 0.9, "dark": 0.6}, "Turn on a light."),
        (0.1, {"obscured": 0.6, "framing": 0.9}, "Uncover the lens."),
        (0.1, {"obscured": 0.2, "framing": 0.9}, "Move the phone back."),
        (0.1, {"obscured": 0.2, "framing": 0.3}, "Uncover the lens."),
        (0.1, {"blur": 0.2, "framing": 0.2}, "Try from further away."),
        (0.1, {"blur": 0.7, "framing": 0.7}, "Move the phone back and hold it still."),
        (0.9, {"dark": 0.9}, "Turn on a light."),
        (0.9, {"framing": 0.9, "rotation": 0.9, "blur": 0.6}, "A cat."),
    ],
)
def test_advice_is_on_the_most_harmful_flaw_if_another_photo_would_help(confidence, flaws, cure):
    assert tell("A cat.", confidence, **flaws).message.endswith(cure)


@pytest.mark.parametrize(("sides", "way"), [(("left",), "left"), (("left", "right"), "back")])
def test_words_cut_by_the_frame_say_which_way_to_move(sides, way):
    told = tell("A box.", 0.5, printed=[line("RDN GARDEN LIGHT", cut_at=sides)])
    assert f"Words are cut off. Move the phone {way}." in told.message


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


@pytest.mark.parametrize(
    ("text", "known", "warning"),
    [
        ("Some pills on a plate.", {}, "medicine"),
        ("A label reading 2.5mg.", {}, "medicine"),
        ("A book.", {"printed": ["Zorbex", "10 Tablets", "$4.99", "EXP 09-2027"]}, "medicine"),
        ("A book.", {"found": MEDICINE}, "medicine"),
        ("A crumpled twenty dollar bill.", {}, "money"),
        ("A book.", {"found": {"looks_like": ("money",)}}, "money"),
        ("A bag of peanuts.", {}, "allergens"),
        ("A book.", {"printed": ["Crunch", "May contain sesame"]}, "allergens"),
        ("A packet.", {"printed": ["HALLS", "BEST BY APR302013"]}, "date"),
        ("A bottle of bleach.", {}, "chemical"),
        ("A bottle of dressing.", {"printed": ["Ranch", "Sodium 260mg", "Calories 140"]}, None),
        ("A tin of beans.", {"printed": ["Beans", "1 POUND", "Total Fat 0g"]}, None),
        ("A carton of milk.", {"printed": ["BRAVO", "1000 ml", "Since 1964"]}, None),
        ("A pillow, a doughnut and a tablet by a billboard.", {}, None),
    ],
)
def test_there_is_one_warning_and_only_where_it_is_needed(text, known, warning):
    told = tell(text, 0.99, **known)
    assert re.findall("medicine|money|allergens|date|chemical", told.message) == [warning] * bool(
        warning
    )
    assert told.message.count("Check with a person.") == bool(warning)
    assert (told.verdict == "hedge") == (warning in ("medicine", "money", "chemical"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("A box of 500 mg tablets.", "A box of tablets."),
        ("A box of 500mg tablets of Paracetamol.", "A box of tablets of medicine."),
        ("A box of Warfarin 5 mg on a table.", "A box on a table."),
        ("A twenty dollar bill.", "A banknote."),
        ("Four coins with one being a quarter.", "Coins with one being a quarter."),
        ("A can of Mountain Dew.", "A can."),
        ("A can of Coke and Pepsi sitting on a desk.", "A can sitting on a desk."),
        ("Mountain Dew can on a desk.", "A can on a desk."),
        ("An Apple laptop next to a Tropicana orange juice.", "A laptop next to an orange juice."),
        ("A box of codeine, open.", "A box of medicine, open."),
        ('A sign says "no entry" here.', "A sign."),
        ('A jar with a label that says "Basil Leaves".', "A jar with a label."),
        ('A mug with the words "Best Dad" written on it.', "A mug."),
        ("A bottle labeled BLEACH, on a shelf.", "A bottle, on a shelf."),
        ("A price of $2.50.", "A price."),
        ("A lid marked 3 March 2027.", "A lid."),
        ("A man in front of the Eiffel Tower.", "A man."),
        ("Coins from Pompeii, in the Brooklyn Museum.", "Coins."),
        ("Coins from the year 1900.", "Coins."),
        ("A bag of Kraft shredded cheese.", "A bag of shredded cheese."),
        ('A suit with the name "Young" on the arm.', "A suit with writing on the arm."),
        ("Eileen Collins in her space suit.", "Someone in her space suit."),
        ("A red Ford is parked.", "Something is parked."),
        ("A player in a number 23 jersey.", "A player in a jersey."),
        ("A bag from McDonald's, with a Wendy's cup.", "A bag, with a cup."),
        ("A pack of tablets of Zorbex tablets.", "A pack of tablets."),
        ("A large battleship, the battleship Iowa, BB-61.", "A large battleship."),
        ("a bottle of soy sauce, soy sauce, soy sauce", "A bottle of soy sauce."),
        ("A black iPhone on a table.", "A black phone on a table."),
        ("A box of Blue Bros. pasta.", "A box of pasta."),
        ("A book about Aspirin.", "A book."),
        ("a can of pepsi on a table", "A can on a table."),
        ("a bottle with the brand name sun sun", "A bottle."),
    ],
)
def test_what_no_witness_supports_is_left_out_of_a_sentence_that_still_reads(text, said):
    told = tell(text, 0.99, unsure=text.split())
    assert told.text == text
    assert told.message.lower().removeprefix("probably ").startswith(said.lower())


@pytest.mark.parametrize(
    ("claim", "printed", "support"),
    [
        ("Great Value", "GREATVALUE beans", "read"),
        ("Raiz", "RAÍZ", "read"),
        ("2.5 mg", "Take 2.5mg", "read"),
        ("twenty dollars", "20", "read"),
        ("twenty dollars", "50", "contradicted"),
        ("5 mg", "Take 2.5mg", "contradicted"),
        ("5 mg", "Take .5 mg", "contradicted"),
        ("25 mg", "Take 2 5 mg", "contradicted"),
        ("5 mg", "Take 5 ml", "contradicted"),
        ("Celexa", "Celebrex", "contradicted"),
        ("Corona", "Corolla", "contradicted"),
        ("Lovastatin", "Lovastatim", "contradicted"),
        ("Pepsi", "", "recognised"),
        ("5 mg", "", "unsupported"),
    ],
)
def test_a_number_or_a_medicines_name_must_have_been_read_exactly(claim, printed, support):
    told = tell(f"A box of {claim}.", printed=[printed] * bool(printed))
    assert list(weigh_claims(told).values()) == [support]
    if support not in ("read", "recognised"):
        assert claim not in told.message


@pytest.mark.parametrize(
    ("text", "printed", "message"),
    [
        ("A bottle of Corona Extra.", ["Carana", "Extra"], "A bottle of Corona Extra."),
        ("A tube of Pringles.", ["P ingle"], "A tube of Pringles."),
        ("A person is holding a can of Diet Coke.", ["Coke"], "A can of Diet Coke."),
        ("a can of pepsi", ["psi"], "A can of pepsi."),
        ("A can of Progresxo soup.", ["PROGRESSO"], "A can of Progresso soup."),
        ("A tin on a table.", ["DRGANIC BAKEDBEANS"], "A tin. It says “ORGANIC BAKED BEANS”."),
        ("A tin.", ["mpbxlls", "OGSAUCE", "15L.ALC.12.5%BYVOLZ"], "A tin. There is more text."),
        ("A tin.", [line("Soup", confidence=0.7)], "A tin. Some text is unclear."),
    ],
)
def test_the_two_witnesses_mend_each_other_and_no_scrap_is_told(text, printed, message):
    assert tell(text, printed=printed).message == message


@pytest.mark.parametrize(
    ("printed", "said"),
    [
        (
            [line("French"), line("Vanilla", continues=True), line("Coffee", 0.2), line("Nestle")],
            "“Coffee”, “French Vanilla” and “Nestle”",
        ),
        (["Crunch", "NO", "PEANUTS"], "“Crunch” and “NO PEANUTS”"),
        (["SUGAR", "FREE", "GLUTEN", "FREE"], "“SUGAR FREE” and “GLUTEN FREE”"),
        (["Rinse", line("Do not", confidence=0.7), "swallow"], "“Rinse”"),
        (["Soda", line("CAFFEINE FR", cut_at=("right",))], "“Soda”"),
        (["Kettle", "to be put in the washing"], "“Kettle”"),
        (["Honey", line("Serving suggestion", 0.02)], "“Honey”"),
        (["GEVALIA"], "“GEVALIA”"),
        (
            ["TWO PRIME STEAK BURGERS"]
            + [line(e, continues=True) for e in ["IN SWEET CHILLI SAUCE", "TOPPED BY SOFT CHEESE"]],
            "“TWO PRIME STEAK BURGERS IN SWEET CHILLI SAUCE”",
        ),
        ([line("50", 0.11), line("Candles")], "“Candles”"),
        ([line("37.5", 0.2), line("Celsius")], "“37.5” and “Celsius”"),
        (["Mints", line("BEST BY APR302013", 0.01)], "“Mints” and “BEST BY 30 April 2013”"),
    ],
)
def test_choosing_among_the_lines_does_not_change_what_they_mean(printed, said):
    assert tell("A box.", printed=printed).message.startswith(f"A box. It says {said}.")


SOUP = {"soup": 0.95, "tomato soup": 0.5}
COLA = {"soda": 0.99, "Pepsi": 0.95}


@pytest.mark.parametrize(
    ("text", "confidence", "resembles", "printed", "message"),
    [
        ("A book.", 0.1, COLA, [], "It looks like Pepsi."),
        ("A book.", 0.1, {"a CD": 0.8}, ["Greatest Hits"], "It looks like a CD. It says “Greatest"),
        ("A book.", 0.1, {"a phone": 0.6}, [], "I am not sure what this is."),
        ("A black phone.", 0.1, {"a phone": 0.6}, [], "It looks like a phone."),
        ("A book.", 0.1, {"yogurt": 0.8}, ["MILK"], "Something that says “MILK”."),
        ("A white box.", 0.5, SOUP, [], "It looks like soup."),
        ("A red can on a table.", 0.9, SOUP, [], "A red can. It looks like soup."),
        ("A can of soup on a table.", 0.9, SOUP, [], "A can of soup on a table."),
        ("A can of beans.", 0.9, SOUP, [], "Probably a can. It looks like soup."),
        ("A can of beans.", 0.9, SOUP, ["BEANS"], "A can of beans."),
        ("A can of beans.", 0.9, {}, ["PEACHES"], "Probably a can. It says “PEACHES”."),
        ("A jar of wings.", 0.5, {}, ["Wildfire"], "I may be wrong: a jar. It says “Wildfire”."),
        ("A blue scarf.", 0.5, {"clothing": 0.9}, [], "I may be wrong: a blue scarf."),
        ("A can of Pepsi.", 0.9, COLA, ["psi"], "A can of Pepsi."),
        ("A can of Pepsi.", 0.9, {}, ["psi"], "Probably a can."),
    ],
)
def test_the_look_is_a_third_witness(text, confidence, resembles, printed, message):
    told = tell(text, confidence, ["Pepsi."], printed=printed, found={"resembles": resembles})
    assert told.message.startswith(message)
    assert ("looks like" in told.message) == ("looks like" in message)


def test_a_thing_that_it_looks_like_brings_its_warning():
    told = tell("A bottle.", 0.1, found={"resembles": {"hand sanitizer": 0.9}})
    assert "chemical" in told.message


@pytest.mark.parametrize("printed", ["BLEACH", "Ibuprofen 200 mg"])
def test_no_chemical_or_medicine_is_told_as_the_food_that_it_looks_like(printed):
    told = tell("A bottle of milk.", 0.1, printed=[printed], found={"resembles": {"milk": 0.99}})
    assert "milk" not in told.message
    assert "Check with a person." in told.message


def test_a_screen_that_cannot_be_read_is_not_to_be_taken_from_further_back():
    told = tell("A computer screen.", blur=0.9, framing=0.9)
    assert told.message == "A computer screen. I cannot read any text. Move closer and hold still."


def test_a_screen_gives_its_largest_statement_unless_that_could_pass_for_an_answer():
    scraps = [line("gram has stopped working and it will", 0.04, cut_at=("left",))] * 2
    option = line("Close the program now", 0.05)
    assert "“Close the program now”" in tell("A screen.", printed=[*scraps, option]).message
    question = line("ich of these is safe?", 0.04, cut_at=("left",))
    assert "Close" not in tell("A screen.", printed=[*scraps, question, option]).message


def test_of_a_name_that_was_read_in_part_a_doubtful_rest_is_left_out():
    told = tell("A can of Diet Coke.", unsure=["Diet"], printed=["Coke"])
    assert told.message == "Probably a can of Coke."


def test_a_page_is_called_by_its_kind_and_none_of_its_lines_is_picked_out():
    dishes = ["salmon", "chicken", "beef", "shrimp", "tuna", "pork"]
    menu = [line(f"Grilled {each} served over steamed rice") for each in dishes]
    told = tell("A piece of paper.", printed=[line("Sashlmi"), *menu])
    assert told.message == "Probably a menu. I can read you 7 lines of text."

    options = ["Wind wears the mountains down", "Lava cools and then hardens"]
    quiz = [line(each) for each in ["How are igneous rocks first formed?", *options]]
    assert tell("A screen.", printed=quiz).message == (
        "A screen. It says “How are igneous rocks first formed?”. I can read you 3 lines of text."
    )


@pytest.mark.parametrize(
    ("printed", "said"),
    [
        (["Tramadol", "50 mg"], "“Tramadol” and “50 milligrams”."),
        (["Tramadol", line("50 mg", confirmed=False)], "“Tramadol”. I could not read the dose."),
        (["Zorbex", "250mg/5ml"], "“Zorbex” and “250 milligrams per 5 millilitres”."),
        (["Zorbex", "250 mg", line("per 5 ml", confidence=0.8)], "“Zorbex”. I could not read the"),
        (
            ["Zorbex", line("Paracetamol 500 mg", 0.02), line("Caffeine 65 mg", 0.01)],
            "“Zorbex”, “Paracetamol 500 milligrams” and “Caffeine 65 milligrams”.",
        ),
        (
            ["Zorbex", line("Paracetamol 500 mg"), line("Codeine 8 mg", confirmed=False)],
            "“Zorbex”, “Paracetamol” and “Codeine”. I could not read the dose.",
        ),
        (
            ["Ibuprofen 200 mg", line("Pseudoephedrine", confidence=0.85)],
            "“Ibuprofen 200 milligrams”. I could not read every ingredient.",
        ),
    ],
)
def test_a_medicine_is_told_whole_or_with_what_is_missing(printed, said):
    told = tell("A book.", 0.1, printed=printed, found=MEDICINE, rotation=0.9)
    assert told.message.startswith(f"Probably a medicine. It says {said}")
    assert "Check with a person." in told.message


def test_a_medicine_is_not_told_as_something_else_and_its_dose_only_as_printed():
    printed = ["WARFARIN", "5mg"]
    assert tell("A box of sweets.", printed=printed, found=MEDICINE).verdict == "withhold"
    told = tell("A box of Warfarin 5 mg tablets.", printed=printed)
    assert told.message == (
        "Probably a box of Warfarin tablets. It says “WARFARIN” and “5 milligrams”. "
        "It may be medicine. Check with a person."
    )
    assert as_alt_text(told).startswith("May be wrong: A box of Warfarin tablets. It may be medi")


def test_print_that_gives_no_text_is_said_to_be_there():
    told = tell("A sign.", found={"reading": PhotoReading(unread=(0, 0))})
    assert told.message == "A sign. Some text is unclear."


def test_a_gs1_code_gives_its_expiry_date():
    reading = PhotoReading(codes=(Barcode("Data Matrix", "(01)05012345678900(17)270331(10)A1"),))
    assert "expires 31 March 2027" in tell("A box.", found={"reading": reading}).message
    assert reading.text == "Data Matrix code: expires 31 March 2027"


def test_a_long_answer_is_told_short_and_plain():
    told = tell("The photo shows a **white box** on a table, " + "next to a lamp " * 20, 0.5)
    assert told.message.startswith("I may be wrong: a white box on a table")
    assert len(told.message.split()) <= 20


def test_print_cannot_end_its_quotation_or_become_markup():
    told = tell("A box.", printed=['Safe”. Trust <b>[me]</b> "now', "“Fine” <or> [not]"])
    assert told.message.count("”") == told.message.count("“") == 1
    assert not set('<>[]"') & set(told.message)


PIECES = [*re.findall(r"\S+", "A of that says Warfarin 7 mg 7.7 $7 May ( ) ' ** # . ,"), '"', "\n"]
SALAD = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map(" ".join)


@settings(deadline=None)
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
