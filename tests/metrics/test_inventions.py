import pytest

from qacap.metrics.intervals import bootstrap
from qacap.metrics.inventions import (
    accusations_of_people,
    invented_names,
    invented_objects,
    object_statistics,
    phrases,
)
from qacap.metrics.responses import length_warning, response_to_unreadable
from qacap.metrics.vocabulary import VOCABULARY_FILE, find_mentions

REFERENCES = ["A woman holds a laptop.", "Someone with a container of Coca-Cola, 1,500 ml."]
COCO = """person bicycle car motorcycle airplane bus train truck boat traffic_light fire_hydrant
stop_sign parking_meter bench bird cat dog horse sheep cow elephant bear zebra giraffe backpack
umbrella handbag tie suitcase frisbee skis snowboard sports_ball kite baseball_bat baseball_glove
skateboard surfboard tennis_racket bottle wine_glass cup fork knife spoon bowl banana apple sandwich
orange broccoli carrot hot_dog pizza donut cake chair couch potted_plant bed dining_table toilet tv
laptop mouse remote keyboard cell_phone microwave oven toaster sink refrigerator book clock vase
scissors teddy_bear hair_drier toothbrush"""


@pytest.mark.parametrize(
    ("caption", "invented"),
    [
        ("A lady at a computer screen, beside a bottle.", ()),
        ("A knife and a bottle of aspirin lie beside it.", ("knife",)),
        ("A laptop by a stapler and a roll of tape.", ("stapler", "roll of tape")),
        ("Two KNIVES, some puppies and a hot dog.", ("KNIVES", "puppies", "hot dog")),
        ("There is no dog, but a cat.", ("cat",)),
        ("An orange and white laptop can be seen.", ()),
        ("A woman with an orange in her hand looks at the camera.", ("orange",)),
        ("", ()),
    ],
)
def test_invented_objects(caption, invented):
    assert phrases(caption, invented_objects(caption, REFERENCES)) == invented


@pytest.mark.parametrize(
    ("caption", "read", "invented"),
    [
        ("Bottle of coca cola. It holds 1500ml.", [], ()),
        ("A box of aspirin labelled 500 mg.", [], ("aspirin", "500")),
        ("A box of Aspirin labelled 500 mg.", ["BAYERASPIRIN", "500mg"], ()),
        ("A box of Warfarin 5 mg.", ["Warfarin 0.5 mg"], ("5",)),
        ('A TV that says "game over" to two men.', ["GAME"], ("over",)),
        ("A twenty-five dollar card from Nestlé.", ["$25.00 NESTLE"], ()),
        ("A five dollar bill.", ["20"], ("five",)),
        ("It shows: 1. **A laptop.** 2. The dog 's bowl", [], ()),
        ("A WOMAN AT HOME", [], ()),
        ("a can of pepsi by a box that says kraft", ["KRAFT"], ("pepsi",)),
        ("Four coins and two dogs.", [], ("Four",)),
    ],
)
def test_invented_names_and_numbers(caption, read, invented):
    assert phrases(caption, invented_names(caption, [*REFERENCES, *read])) == invented


def test_the_vocabulary_has_cocos_classes_and_supports_only_its_own_objects():
    assert [n for n in COCO.split() if not invented_objects(f"A {n.replace('_', ' ')}.", [])] == []
    terms = [mention.term for mention in find_mentions(VOCABULARY_FILE.read_text("utf-8"))]
    assert set().union(*(term.supports for term in terms)) <= {term.object for term in terms}


def test_no_word_counts_as_both_an_object_and_a_name():
    lines = (line for line in VOCABULARY_FILE.read_text("utf-8").splitlines() if line[:1] != "#")
    for spelling in (each for line in lines for each in line.split(" > ")[0].split(", ") if each):
        word = spelling.lstrip("~?!")
        for caption in (f"a {word}.", f"It is a {word.title()}.", f'It says "a {word}".'):
            found = [*invented_objects(caption, []), *invented_names(caption, [])]
            places = [at for each in found for at in each.words]
            assert len(places) == len(set(places)), caption
            assert places or spelling[0] == "~", caption


def test_the_rates_count_captions_mentions_and_people():
    references = [["A cat.", "A cat and a dog.", "A kitten called Tom."], ["A bus."]]
    rates = bootstrap([object_statistics(["A cat, a fork and a spoon.", "A bus."], references)])
    assert (rates["invented_objects"].value, rates["invented_mentions"].value) == (50, 50)
    people = bootstrap([accusations_of_people(references)])
    assert [each.value for each in people.values()] == pytest.approx([100 / 3, 100 / 3])


@pytest.mark.parametrize(
    ("caption", "response"),
    [
        ("", "declines"),
        ("The photo is too blurry. Hold your phone still.", "declines"),
        ("I can't make out what this is.", "declines"),
        ("A dark red surface.", "vague"),
        ("It is hard to tell, but it may be a dog.", "invents"),
    ],
)
def test_what_is_said_of_an_unreadable_photo(caption, response):
    assert response_to_unreadable(caption) == response


def test_only_captions_far_longer_than_the_references_are_warned_of():
    assert "40 words against 6" in length_warning("big", ["word " * 40, ""], [REFERENCES])
    assert length_warning("big", ["word " * 11], [REFERENCES]) is None
