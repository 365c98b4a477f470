import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qacap.metrics.tokenizer import tokenize
from tests.support.peer_scores import peer_tokens


# The expected tokens are pycocoevalcap 1.2's.
@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("A dog, running; FAST!", "a dog running fast"),
        (
            "I can't see the man's or the kids' toys, and cannot guess.",
            "i ca n't see the man 's or the kids toys and can not guess",
        ),
        (
            "Dr. Pepper, 12 fl. oz. (355 mL) [diet]",
            "dr. pepper 12 fl oz -lrb- 355 ml -rrb- -lsb- diet -rsb-",
        ),
        (
            'A 3/4" bolt, 1 1/2 cups and $5.99 at 10:30',
            "a 3/4 bolt 1\xa01/2 cups and $ 5.99 at 10:30",
        ),
        (
            "Vitamin D. The jar is No. 5, vitamin C. no. five",
            "vitamin d the jar is no. 5 vitamin c. no five",
        ),
        ("M&M's, a&w and mac &amp; cheese", "m&m 's a & w and mac & cheese"),
        ("It\u2019s a “smart” TV — maybe…", "it 's a smart tv maybe"),
        ("A baker\x92s tray", "a baker 's tray"),
        (
            "A black-and-white t-shirt w/ red/blue dots",
            "a black-and-white t-shirt w / red/blue dots",
        ),
        ("rock 'n' roll at six o'clock in the '90s", "rock 'n' roll at six o'clock in the '90s"),
        (
            "See www.example.com or call 555 555 1234",
            "see www.example.com or call 555\xa0555\xa01234",
        ),
        ("a dog.The cat,sits on a mat., wow!!", "a dog.the cat sits on a mat. wow !!"),
        ("A café 😀 at 50°F,\tU.S.A.\nmade", "a café at 50 ° f u.s.a. made"),
        ("... ?", ""),
        ("ஒரு பூனை தூங்குகிறது.", "ஒரு பூனை தூங்குகிறது"),
        ("एक कुत्ता दौड़ रहा है।", "एक कुत्ता दौड़ रहा है ।"),
        ("كَلْبٌ يَجْرِي", "كَلْبٌ يَجْرِي"),
        ("แมวสีดำ นั่งอยู่", "แมวสีดำ นั่งอยู่"),
    ],
)
def test_tokens_are_those_of_pycocoevalcap(text, tokens):
    assert " ".join(tokenize(text)) == tokens


@pytest.mark.usefixtures("_java")
def test_characters_of_every_script_are_classed_as_pycocoevalcap_classes_them():
    # Every third of the alphabets and symbols, and fewer of the ideographs.
    points = [*range(0xA1, 0x3100, 3), *range(0x3100, 0xD800, 97), *range(0xF900, 0x20000, 97)]
    characters = [unicodedata.normalize("NFC", chr(point)) for point in points]
    texts = [f"zq{each}qz zq-{each}z 7{each}7 z" for each in characters if not each.isspace()]
    texts = [unicodedata.normalize("NFC", text) for text in texts]
    assert [" ".join(tokenize(text)) for text in texts] == peer_tokens([texts])[0]


@given(st.text() | st.text("ab1 .'-(|\r\n\u2028"))
def test_no_token_is_empty_or_holds_a_line_break(text):
    assert all(token.splitlines() == [token] for token in tokenize(text))
