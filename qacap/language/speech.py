"""Writing units, prices and dates as they are said, since each voice guesses at them otherwise."""

import calendar
import re

from qacap.language.claims import FIGURE, MONTH

_UNITS = {
    r"fl\.? ?[o0]zs?": "fluid ounce",
    "ozs?": "ounce",
    "lbs?": "pound",
    "mg": "milligram",
    "mcg|[µμu]g": "microgram",
    "kg": "kilogram",
    "(?-i:g)|gm": "gram",
    "ml": "millilitre",
    "cl": "centilitre",
    "l|ltr": "litre",
    r"iu|i\.u": "international unit",
    "kcal": "kilocalorie",
}
_UNIT = "|".join(_UNITS)
CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro", "¥": "yen", "₹": "rupee"}
_HUNDREDTHS = {"$": "cents", "£": "pence", "€": "cents"}
_SHORT_FORMS = {
    r"\bnet ?wt\b\.?": "net weight ",
    r"\bexp\b[.: ]*(?=\d|[a-z]{3,9} \d)": "expires ",
    r"\bmfg\b[.: ]*(?=\d)": "made ",
    r"(?<=\d) ?%": " percent",
    r"(?<=\d) ?° ?C\b": " degrees Celsius",
    r"(?<=\d) ?° ?F\b": " degrees Fahrenheit",
    r"(?<=\d) ?°": " degrees ",
    r"(?<=\d) ?[x\u00d7] ?(?=\d)": " times ",
    r"(?<![\w.])\.(?=\d)": "0.",
    r"\b(an? \d\S* (?:fluid )?(?:\w*gram|\w*litre|ounce|pound|dollar|euro))s(?= \w)": r"\1",
    " ?& ?": " and ",
}
_MONTH = rf"(?<![a-z])(?P<month>{MONTH.pattern})(?![a-z])"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
# In 03/04/27 nothing says which number is the month, so it is not one of these.
_DATES = [
    rf"(?<![\d.,/-])(?P<day>\d\d?)[ -]?(?!(?-i:may|mar\b)){_MONTH}(?:[ .,-]*{_YEAR})?(?![ .-]*\d)",
    rf"{_MONTH}-(?P<day>\d\d)-(?P<year>\d\d)\b",
    rf"{_MONTH}[ .-]*(?P<day>\d\d?)[ ,-]*{_YEAR}\b",
    rf"{_MONTH}[ ./-]*{_YEAR}\b",
    rf"\b{_YEAR}[/.-](?P<month>\d\d)[/.-](?P<day>\d\d)\b",
    rf"\b(?P<day>1[3-9]|[23]\d)[/.-](?P<month>\d\d?)[/.-]{_YEAR}\b",
    rf"\b(?P<month>\d\d?)[/.-](?P<day>1[3-9]|[23]\d)[/.-]{_YEAR}\b",
    rf"(?<![\d/.-])(?P<month>\d\d?)[/-]{_YEAR}\b(?![/.-]\d)",
]


def spoken(text: str) -> str:
    """Spell out "5mg/ml", "£1.50" and "APR302013". No number changes its value."""
    if not re.search(r"[\d&]|net ?wt", text, re.I):
        return " ".join(text.split())
    for pattern in _DATES:
        text = re.sub(pattern, _date, text, flags=re.I)
    text = re.sub(r"\b(\d\d?)[/.](\d\d?)[/.](\d\d|\d{4})\b", r"\1 slash \2 slash \3", text)
    text = re.sub(rf"([$£€¥₹]) ?({FIGURE})", _price, text)
    text = re.sub(r"(?<=mg) ?/ ?(?=[\d.]+ ?mg)", " and ", text, flags=re.I)
    text = re.sub(rf"(?<=[a-z]) ?/ ?(?=[\d.]* ?(?:{_UNIT})\b)", " per ", text, flags=re.I)
    text = re.sub(rf"(?:({FIGURE})[ -]?|(?<= per ))({_UNIT})(?![a-z])", _quantity, text, flags=re.I)
    for pattern, said in _SHORT_FORMS.items():
        text = re.sub(pattern, said, text, flags=re.I)
    return " ".join(text.split())


def _date(match: re.Match[str]) -> str:
    year, day = (int(match.groupdict().get(each) or 0) for each in ("year", "day"))
    year += 2000 * (0 < year < 100)
    name = match["month"][:3].title()
    month = int(name) if name.isdigit() else list(calendar.month_abbr).index(name)
    if not (1 <= month <= 12 and day <= 31):
        return match[0]
    return " ".join(str(each) for each in (day, calendar.month_name[month], year) if each)


def _price(match: re.Match[str]) -> str:
    sign, figure = match.groups()
    whole, small = figure, ""
    if sign in _HUNDREDTHS and re.fullmatch(r"[\d,]+\.\d\d", figure):
        whole, small = figure[:-3], figure[-2:].lstrip("0")
    said = f" {whole} {CURRENCIES[sign]}{'s' * (whole != '1' and sign != '¥')}"
    return f"{said * (whole != '0')} {small} {_HUNDREDTHS[sign]}" if small else said


def _quantity(match: re.Match[str]) -> str:
    unit = next(said for each, said in _UNITS.items() if re.fullmatch(each, match[2], re.I))
    if not match[1]:
        return unit
    return f"{match[1]} {unit}{'s' * (match[1] != '1')}"
