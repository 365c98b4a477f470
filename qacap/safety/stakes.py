"""The topics on which a wrong answer could do harm, and the words that point to each."""

import re

from qacap.caption import Caption

_DRUGS = (
    r"paracetamol|acetaminophen|aspirin|insulin|codeine|morphine|warfarin|metformin|tylenol|advil|"
    r"aleve|nurofen|calpol|benadryl|zyrtec|claritin|nyquil|epipen|tramadol|naproxen|"
    r"\w+(?:profen|cillin|mycin|micin|cycline|azole|statin|olol|(?<!a)pril|sartan|dipine|azepam|xetine|"
    r"tadine|tidine|rizine|codone|isone|asone|olone|pentin|thyroxine|floxacin|thiazide|fenac|"
    r"setron|clovir|afil|gliflozin|gliptin|apine|ridone|ramine)"
)
_MONTHS = (
    "january|february|march|april|may|june|july|august|september|october|november|december|"
    "jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
)
_DOSE_UNITS = r"mg|mcg|[µμu]g|iu|i\.u|milligrams?|micrograms?"
_OTHER_UNITS = (
    r"%|k?g|grams?|m?l|cl|dl|lit(?:re|er)s?|(?:fl\.? ?)?oz|ounces?|lbs?|units?|percent|degrees"
)
_CURRENCIES = r"dollars?|euros?|pounds?|cents?|pence|rupees?|yen"
_FIGURE = r"\d+(?:[.,]\d+)*"

DRUG = re.compile(rf"\b(?:{_DRUGS})\b", re.I)
MONTH = re.compile(_MONTHS, re.I)
UNIT = re.compile(f"{_DOSE_UNITS}|{_OTHER_UNITS}|{_CURRENCIES}|fl", re.I)
DOSE = re.compile(rf"{_FIGURE}[ -]?(?:(?:{_DOSE_UNITS})(?![a-z])|%|g ?/)", re.I)
DATE = re.compile(
    rf"\d{{1,4}}([/.-])\d\d?\1\d{{2,4}}|\b\d\d?[/.-]20\d\d|"
    rf"(?<![a-z])(?:{_MONTHS})[. ]*\d+|\d+(?:st|nd|rd|th)? ?(?:of )?(?:{_MONTHS})(?![a-z])",
    re.I,
)
# A dose, a quantity, a price or a date.
AMOUNT = re.compile(
    rf"{_FIGURE}[ -]?(?:{UNIT.pattern})(?![a-z])|[$£€¥₹] ?{_FIGURE}|{DATE.pattern}", re.I
)

# Each topic is worded to follow "this may involve". Too wide is the safe side: the cost is a
# needless warning.
_ANYWHERE = {
    "medicine": (
        r"medic(?:ine|ation|inal)|pill|capsule|caplet|tablets|drug|prescription|pharma\w*|vitamin|"
        r"supplement|syringe|inhaler|injection|ointment|antibiotic|antiseptic|painkiller|cough|"
        r"pain relie\w+|eye drop|blister pack|thermometer|glucose|blood pressure|pregnancy test|"
        rf"dos(?:e|age)|{_DOSE_UNITS}|{_DRUGS}"
    ),
    "money": (
        r"money|cash|currency|bank ?note|bill|coin|dollar|euro|pound|cent|pence|penn(?:y|ie)|dime|"
        r"nickel|quarter|rupee|yen|price|receipt|cheque|invoice|(?:credit|debit|bank|gift) card"
    ),
    "allergens": (
        r"allerg\w+|ingredient|(?:pea|wal|hazel)?nut|almond|cashew|pecan|pistachio|gluten|wheat|"
        r"dairy|milk|egg|lactose|soya?|sesame|mustard|celery|lupin|sul(?:ph|f)ite|shellfish|"
        r"shrimp|prawn"
    ),
    "a date": r"date|expir\w+|exp|(?:use|sell|best)[ -]?(?:by|before)|calendar",
    "a cleaning chemical": (
        r"bleach|clean(?:er|ser|ing)|detergent|disinfect\w+|saniti[sz]er|ammonia|chemical|poison|"
        r"solvent|\w+icide|aerosol|spray (?:bottle|can)|laundry|"
        r"dish ?(?:washing|soap)|washing[ -]up|descaler|clorox|lysol|windex|domestos|dettol"
    ),
}
# Every carton has its millilitres and every book its year, and many drugs are acids, so
# in print these say nothing.
_IN_A_CAPTION = {"medicine": "ml", "a cleaning chemical": "acid", "a date": r"(?:19|20)\d\d"}
_IN_PRINT = {
    "medicine": (
        r"tablet|rx|usp|oral|suspension|ampoule|lozenge|nasal|suppositor\w+|hydrochloride|hcl|"
        r"active ingredient|antihistamin\w+|decongest\w+"
    ),
    "money": r"total|amount due|federal reserve|bank of",
    "allergens": r"may contain|yogh?urt|cheese",
    "a cleaning chemical": r"corrosive|flammable|irritant|toxic|do not (?:drink|swallow)",
}


def high_stakes(text: str) -> list[str]:
    """The topics that a caption's text touches."""
    return _topics(text, _IN_A_CAPTION)


def topics_to_warn_of(caption: Caption) -> list[str]:
    """The topics that the caption, the print in the photo or the look of the photo points to."""
    printed = _printed_topics(caption)
    # A withheld caption is too likely wrong to raise an alarm.
    written = high_stakes(caption.text) if caption.verdict != "withhold" else []
    return [topic for topic in _ANYWHERE if topic in {*written, *printed, *caption.looks_like}]


def confuses_medicine_and_chemical(caption: Caption) -> bool:
    """Whether the caption names one of the two, and the photo's print points only to the other."""
    pair = {"medicine", "a cleaning chemical"}
    printed = pair.intersection(_printed_topics(caption))
    written = pair.intersection(_topics(caption.text, {}))
    return bool(printed and written) and written.isdisjoint({*printed, *caption.looks_like})


def _printed_topics(caption: Caption) -> list[str]:
    return _topics(caption.reading.text, _IN_PRINT) if caption.reading else []


def _topics(text: str, more: dict[str, str]) -> list[str]:
    marked = re.sub(r"[$£€¥₹]", " price ", DATE.sub(" date ", text))
    # "500mg" is two words.
    spaced = re.sub(r"(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)", " ", marked)
    return [
        topic
        for topic, words in _ANYWHERE.items()
        if re.search(rf"\b(?:{words}|{more.get(topic, words)})e?s?\b", spaced, re.I)
    ]
