import pytest

from qacap.language.claims import find_claims


@pytest.mark.parametrize(
    ("caption", "claims"),
    [
        ("a can of pepsi", {"pepsi": "name"}),
        ("Pepsi on a table.", {"Pepsi": "name"}),
        ("a box that says kraft", {"kraft": "quotation"}),
        ("a jar labeled sweet basil on a shelf", {"sweet basil": "quotation"}),
        ("a bottle with the brand name sun sun", {"sun sun": "quotation"}),
        ("a box of harvest brand oats", {"harvest": "name"}),
        ("a can of mountain dew and some dove soap", {"mountain dew": "name", "dove": "name"}),
        ("A can of Coke, Fanta and Great Value beans.", ["Coke", "Fanta", "Great Value"]),
        ("a box of ibuprofen 200 mg", {"ibuprofen": "name", "200 mg": "number"}),
        ("Four coins and a twenty dollar bill.", {"Four": "number", "twenty dollar": "number"}),
        ("A lid marked 3 March 2027.", {"3 March 2027": "number"}),
        ('A sign that says "no ent', {"no ent": "quotation"}),
        ("A cat called Tibbles looks up.", ["Tibbles"]),
        ("Two dogs by a TV on a countertop.", {}),
        ("a dove over a moutnain in grey, gray colours", {}),
        ("A man reading a book that isn't his.", {}),
        ("A GIRAFFE BY A TREE.", {}),
        ("The dog 's bowl: 1. A bone.", {}),
    ],
)
def test_names_and_numbers_are_found_whatever_their_case(caption, claims):
    expected = claims if isinstance(claims, dict) else dict.fromkeys(claims, "name")
    assert {each.text: each.kind for each in find_claims(caption)} == expected
