import pytest

from qacap.language.speech import spoken
from qacap.language.words import with_spaces


@pytest.mark.parametrize(
    ("printed", "said"),
    [
        ("8FL0Z 236 mL", "8 fluid ounces 236 millilitres"),
        ("Take .5mg/ml", "Take 0.5 milligrams per millilitre"),
        ("50 mg/100 mg", "50 milligrams and 100 milligrams"),
        ("A 150 g tube, 5G", "A 150 gram tube, 5G"),
        ("$4.00, £1.05 or $0.99", "4 dollars, 1 pound 5 pence or 99 cents"),
        ("EXP: 09-2025", "expires September 2025"),
        ("25/12/2027 Sep-29-11", "25 December 2027 29 September 2011"),
        ("03/04/27", "03 slash 04 slash 27"),
        ("2 may be 99.9%", "2 may be 99.9 percent"),
    ],
)
def test_units_prices_and_dates_are_written_as_they_are_said(printed, said):
    assert spoken(printed) == said


def test_joined_words_are_parted_but_names_and_addresses_are_not():
    assert with_spaces("INSTANTHAND KidneyBeans") == "INSTANT HAND Kidney Beans"
    kept = "Partin ASPIN Supercet Doritos McDonalds www.bestbuy.com"
    assert with_spaces(kept) == kept
