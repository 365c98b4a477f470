"""Answering from the print itself: each date, price or other value of the kind asked for."""

import calendar
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from qacap.language.claims import DOSE_UNITS, FIGURE, MONTH, UNIT, values_in
from qacap.language.speech import spoken
from qacap.language.words import is_word
from qacap.reading import PhotoReading, TextLine
from qacap.safety import label
from qacap.safety.questions import NUTRIENT, Kind, allergens_in
from qacap.safety.witnesses import LEGIBLE_FROM

# These are judgements, and not fitted chances: too few people's questions are of any one kind.
MARKED, UNMARKED = 0.8, 0.6
_MOST_WORDS, _MOST_LINES = 12, 3
_DISPLAY_FROM = 0.7  # of the height of the tallest word

_MONTH = rf"(?<![a-z])(?:{MONTH.pattern})(?![a-z])"
_DATE = re.compile(
    rf"(?<![\d.,/-])(?:(?:(?:\d\d?|20\d\d)[ ./-]?)?{_MONTH}[ .,/-]*"
    rf"(?:20\d\d|\d\d?(?:[ .,/-]*(?:20)?\d\d)?)|"
    rf"\d\d? ?{_MONTH}|(?:\d\d?|20\d\d)([ /.-])\d\d?\1(?:20)?\d\d|"
    r"(?:0?[1-9]|1[0-2])[ /.-]20\d\d|20\d\d[ /.-](?:0[1-9]|1[0-2])|\d\d?[/-]\d\d)"
    rf"(?![.,:/-]?\d| ?(?:{UNIT.pattern})\b)",
    re.I,
)
_DATE_LABEL = re.compile(
    r"(?<![a-z])(?:(?P<expiry>exp(?:ir\w+|[dy])?|bbe?|(?:use|used|sell|best|enjoy) ?(?:by|before)|"
    r"(?:valid|good) ?(?:thru|through|until|to)|discard after)|(?P<lot>lot|batch|b\.? ?no)|"
    r"mf[gd]|man(?:uf\w*)? ?date|manufactured(?! (?:by|for|in))|date of man\w+|made on|"
    r"prod(?:uction)?|pkd|pa?ck(?:ed|aged)(?! (?:by|for|in))|filled|dispensed|issued?|dob|born|"
    r"since|printed|opened|baked|bottled|from)(?![a-z])",
    re.I,
)
_DATE_NAMES = {"b": "best-before", "sell": "sell-by", "use": "use-by", "": "expiry"}
_DOSE = rf"{FIGURE} ?(?:{DOSE_UNITS}|%)(?![a-z])"
_STRENGTH = re.compile(
    rf"(?<![\d.,])\.?(?:{FIGURE} ?/ ?)?{_DOSE}(?: ?(?:/|per|in) ?(?:{FIGURE} ?)?(?:ml|g|mg)\b)*",
    re.I,
)
_PRICE = re.compile(
    rf"[$£€¥₹] ?\.?{FIGURE}|(?<![\d.,/-])(?:{FIGURE} ?[€¢]|\d\d?p\b|"
    rf"\d+\.\d\d(?![.,/-]?\d| ?(?:{UNIT.pattern})\b))"
)
_NOT_THE_PRICE = re.compile(
    r"\b(?:sav\w+|off|was|per|each|for|change|cash|tax|tip|deposit|win|over|up to|sub ?total)\b|"
    r"\d ?/",
    re.I,
)
_TIME = re.compile(
    r"(?<![\d.,:/])\d[\d.:/½ -]*(?:(?:to|or) \d[\d.:/½ ]*)?"
    r"(?:min(?:ute)?|sec(?:ond)?|h(?:ou)?r)s?\b(?: \d+ ?sec\w*)?",
    re.I,
)
_PHONE = re.compile(
    r"(?<![\d.-])(?:(?:1[ .-]?)?\(?\d{3}(?:\) ?|[ .-])\d{3}[ .-]\d{4}|"
    r"(?:\+\d\d? ?|0)\d{2,4} \d{3,4} ?\d{3,4})(?![ .-]?\d)"
)
_WEIGHT = re.compile(rf"(?<![\d.,/])\.?{FIGURE} ?(?:(?:fl\.? ?)?oz|lbs?|k?g|m?l)\b", re.I)
_ON_A_DISPLAY = re.compile(
    r"sys|dia|pul(?:se)?|set|to|temp|(?:in|out)(?:side|door)?|room|heat|cool|[ap]m|kg|lbs?|oz|st|"
    r"bpm|min|mmhg|mg|dl|mmol|[cfgl]",
    re.I,
)
_DENIED = r"\b(?:no|not contain|free (?:of|from)|without)\b(?:(?!contain)[^.]){0,60}"
_NOTE = re.compile(
    r"[$£€]?(?:[125]0{0,2}|one|two|five|ten|twenty|fifty|(?:one )?hundred)"
    r"(?: (?:dollar|pound|euro)s?)?",
    re.I,
)


@dataclass(frozen=True)
class Printed:
    """A value in the print. One with no `confidence` is told only if the model gives it too."""

    text: str
    line: TextLine
    confidence: float | None = MARKED
    wording: str = "{}"

    @property
    def is_sure(self) -> bool:
        has_digits = any(map(str.isdigit, self.text))
        is_confirmed = self.line.numbers_confirmed or not has_digits
        return self.line.confidence >= LEGIBLE_FROM and is_confirmed

    def in_doubt(self) -> "Printed":
        return replace(self, line=replace(self.line, numbers_confirmed=False))

    @property
    def said(self) -> str:
        return self.wording.format(spoken(self.text))


def values_of(kind: Kind | None, reading: PhotoReading, question: str) -> list[Printed] | None:
    """Each different value of this kind, sure or not. None for a kind that no rule can find."""
    if kind is None or kind not in _FINDERS:
        return None
    found: dict[str, Printed] = {}
    for each in sorted(_FINDERS[kind](reading, question), key=lambda each: not each.is_sure):
        if not (kind in ("weight", "price") and is_like_a_display(each.line, reading)):
            found.setdefault(spoken(each.text).lower(), each)
    return list(found.values())


def is_like_a_display(line: TextLine, reading: PhotoReading) -> bool:
    """A number by itself, large or in degrees. Both readings can drop a seven-segment point."""
    tallest_word = max((e.height for e in reading.lines if not _is_bare(e.text)), default=0)
    is_marked = re.search(r"°|sys|dia|mmhg|bpm|/d?l", line.text, re.I)
    return _is_bare(line.text) and bool(is_marked or line.height >= _DISPLAY_FROM * tallest_word)


def whole_text(reading: PhotoReading) -> Printed | None:
    """All that a thing says, if that is a few words and every one of them is clear."""
    text = "".join((" " if line.continues else ", ") + line.text for line in reading.lines)
    text = " ".join(re.sub(r"[^\w,.:!?%&/'’$£€-]", " ", text).split()).strip(" ,.")
    words = re.findall(r"(?<![\w'’])[^\W\d]+", text)
    # Upside down, the digits of a display are read as short words, such as "SEE".
    if not any(each[3:] for each in words) or reading.unread:
        return None
    if len(text.split()) > _MOST_WORDS or len(reading.lines) > _MOST_LINES:
        return None
    is_clear = all(
        Printed(line.text, line).is_sure and not (line.cut_at or is_like_a_display(line, reading))
        for line in reading.lines
    )
    is_known = all(is_word(each) or UNIT.fullmatch(each) for each in words)
    return (
        Printed(text, reading.lines[0], UNMARKED, "it says “{}”") if is_clear and is_known else None
    )


def allergen_statement(reading: PhotoReading, question: str) -> Printed | None:
    """What the label says of the allergen that is asked about. Its silence proves nothing."""
    families = allergens_in(question)
    text = " ".join(line.text for line in reading.lines).lower()
    free = []
    for line in label.legible_lines(reading):
        for found in (each for family in families for each in family.finditer(line.text.lower())):
            word = found[0]
            if re.fullmatch(rf"\W*(?:certified )?{word}[ -]?free\W*", line.text, re.I):
                free.append(Printed(f"{word} free", line, MARKED, "it says “{}”"))
            elif not re.search(rf"{word}\W*free|{_DENIED}{word}", text):
                if stated := re.search(rf"(may contain|contains)\b[^.]*{word}", text):
                    return Printed(f"{stated[1]} {word}", line, MARKED, "it {}")
                return Printed(word, line, UNMARKED, "the label mentions {}")
    # "Peanut free" says nothing of other nuts, and "not gluten free" may be on two lines.
    mentions = sum(len(family.findall(text)) for family in families)
    if len(families) == 1 and mentions == len(free) and not re.search(r"\bnot\b|n['’]t", text):
        asked = {each.lower().removesuffix("s") for each in families[0].findall(question)}
        return next((each for each in free if asked == {each.text.split()[0]}), None)
    return None


def _expiry_dates(reading: PhotoReading, _: str) -> Iterator[Printed]:
    for code in reading.codes:
        if code.expiry:
            line = TextLine(code.text, 1, numbers_confirmed=True)
            yield Printed(code.expiry, line, MARKED, "{}, by its barcode")
    if any(code.expiry for code in reading.codes):
        return
    marks = [each for line in reading.lines for each in _DATE_LABEL.finditer(line.text)]
    dates = list(_dates_with_labels(reading.lines))
    # Labels and dates are often printed as two columns, which are read in either order.
    others = [each for each in marks if not (each["expiry"] or each["lot"] or each[0] == "from")]
    has_stray_label = len(others) > sum(bool(m and not m["expiry"]) for _, m in dates)
    for date, mark in dates:
        if mark and mark["expiry"]:
            is_beside = mark.string == date.line.text and not any(
                each.string == mark.string for each in others
            )
            if is_beside or not has_stray_label:
                name = next(v for k, v in _DATE_NAMES.items() if re.match(k, mark[0], re.I))
                yield replace(date, wording=f"{{}}, its {name} date")
    if len(dates) == 1 and not dates[0][1] and all(each["expiry"] for each in marks):
        date = dates[0][0]
        is_stamp = len(date.line.text.split()) <= 4 and not re.fullmatch(r"\d+[/-]\d\d", date.text)
        if is_stamp and label.kind_of_page(reading) in (None, "label"):
            yield replace(date, confidence=UNMARKED, wording="{}, the only date that I can read")


def _dates_with_labels(lines: Sequence[TextLine]) -> Iterator[tuple[Printed, re.Match[str] | None]]:
    """A date's label is the last one before it on its line, or else on the line above."""
    for above, line in pairwise([TextLine("", 0), *lines]):
        for date in _DATE.finditer(line.text):
            marks = list(_DATE_LABEL.finditer(line.text, 0, date.start()))
            if not marks and not re.search(r"\d", above.text):
                marks = list(_DATE_LABEL.finditer(above.text))
            text = re.sub(f"[ ./-]*{_MONTH}[ ./-]*", _month_in_full, spoken(date[0]), flags=re.I)
            text = text.strip() if re.search("[a-z]", date[0], re.I) else date[0]
            yield Printed(text, line), marks[-1] if marks else None


def _month_in_full(match: re.Match[str]) -> str:
    start = match[0].strip(" ./-")[:3].title()
    return next(f" {name} " for name in calendar.month_name if name.startswith(start))


def _strengths(reading: PhotoReading, _: str) -> Iterator[Printed]:
    """Part of a strength would pass for the whole, and "take 10 mg" is advice."""
    text = " ".join(line.text for line in reading.lines)
    # "Each 5 ml contains", or "per 5 ml", may be a line of its own.
    per = re.search(rf"\b(?:each|per|in) ({FIGURE} ?ml)\b", text, re.I)
    is_food = re.search(r"nutrition|calories", text, re.I)
    for each in _each(_STRENGTH, reading):
        if is_food or re.search(r"\b(?:take|give|exceed|more than|max)", each.line.text, re.I):
            continue
        if each.line.cut_at or re.search(rf"{re.escape(each.text)} ?/", each.line.text):
            each = each.in_doubt()
        if per and "ml" not in each.text.lower():
            each = replace(each, text=f"{each.text} per {per[1]}")
        if not re.fullmatch("100 ?%", each.text):
            yield replace(each, wording="{}, the strength on the label")


def _amounts(reading: PhotoReading, question: str) -> Iterator[Printed]:
    asked = NUTRIENT.search(question)
    name = asked[0].lower() if asked else "calorie"
    is_energy = name in ("calorie", "kcal")
    text = " ".join(line.text for line in reading.lines).lower()
    if is_energy:
        pattern = rf"calories:? ?({FIGURE})|(?<![\d.,])({FIGURE}) ?(?:kcal|calories(?!:? ?\d))"
    else:
        pattern = rf"^(?:total |dietary )?{name}\w*:? ?({FIGURE} ?m?g)\b"
    per = " a serving" * ("serving" in text) or " for 100 grams" * bool(re.search("100 ?g", text))
    for line in reading.lines:
        # "Based on a 2,000 calorie diet" is on every American label.
        if not re.search(r"diet\b|daily|intake|adult|2,?[05]00|less|fewer", line.text, re.I):
            for found in re.finditer(pattern, line.text, re.I):
                wording = "{}" + " calories" * is_energy + per
                yield Printed(found[found.lastindex or 0], line, MARKED, wording)
                if is_energy and re.match(r" \d+(?![\d%])", line.text[found.end() :]):
                    yield Printed("", line, None)  # another column follows


def _cooking_times(reading: PhotoReading, _: str) -> Iterator[Printed]:
    """A method with several steps has several times, and is left to the reading."""
    for each in _each(_TIME, reading):
        before = each.line.text.partition(each.text)[0]
        if not re.search(r"stand|cool|rest|sit\b|prep\b|chill|thaw", before, re.I):
            is_marked = re.search(r"cook|microwave|bake|heat|boil|simmer|high|ready", before, re.I)
            yield replace(each, confidence=MARKED if is_marked else None)


def _prices(reading: PhotoReading, question: str) -> Iterator[Printed]:
    prices = [e for e in _each(_PRICE, reading) if not _NOT_THE_PRICE.search(e.line.text)]
    asked = set(re.findall(r"[a-z]{4,}", question.lower())) - {"this", "that", "price", "much"}
    named = [e for e in prices if asked & set(re.findall("[a-z]+", e.line.text.lower()))]
    totals = [
        e for e in prices if re.search(r"\btotal\b|(?:amount|balance) due", e.line.text, re.I)
    ]
    is_of_one_item = re.search(r"(?:of|is|are|was|for) the (?!total|bill|price)", question, re.I)
    chosen = named or ([] if is_of_one_item else totals)
    for each in chosen or prices:
        # Small raised cents are read as if they were dollars: $3.99 becomes $399.
        if re.fullmatch(r"[$£€] ?\d{3,}", each.text):
            each = each.in_doubt()
        is_marked = chosen or (re.search("[^\\d.]", each.text) and not label.kind_of_page(reading))
        yield replace(each, confidence=MARKED if is_marked else None)


def _phone_numbers(reading: PhotoReading, _: str) -> Iterator[Printed]:
    not_a_phone = re.compile(r"\b(?:fax|rx|ndc|lot|serial|account|s/n)\b", re.I)
    return (each for each in _each(_PHONE, reading) if not not_a_phone.search(each.line.text))


def _weights(reading: PhotoReading, _: str) -> Iterator[Printed]:
    weights = list(_each(_WEIGHT, reading))
    net = [each for each in weights if re.search(r"\bnet", each.line.text, re.I)]
    return (replace(each, confidence=None) for each in net or weights)


def _note_values(reading: PhotoReading, _: str) -> Iterator[Printed]:
    money = re.search(r"dollar|pound|euro", " ".join(e.text for e in reading.lines).lower())
    for line in reading.lines:
        if _NOTE.fullmatch(line.text):
            value = max(values_in(line.text))
            unit = f" {money[0]}{'s' * (value != 1)}" if money else ""
            yield Printed(str(value), line, None, "{}" + unit)


def _is_bare(text: str) -> bool:
    has_words = not all(map(_ON_A_DISPLAY.fullmatch, re.findall(r"[^\W\d]+|[$£€]", text)))
    return bool(re.search(r"\d", text)) and not (has_words or re.search(r"mg(?!/)", text))


def _each(pattern: re.Pattern[str], reading: PhotoReading) -> Iterator[Printed]:
    return (Printed(e[0], line) for line in reading.lines for e in pattern.finditer(line.text))


_FINDERS: dict[Kind, Callable[[PhotoReading, str], Iterator[Printed]]] = {
    "expiry date": _expiry_dates,
    "strength": _strengths,
    "amount": _amounts,
    "cooking time": _cooking_times,
    "price": _prices,
    "phone number": _phone_numbers,
    "weight": _weights,
    "value": _note_values,
}
