"""The topics on which a wrong answer could do harm, and the words that point to each."""

import re

from qacap.caption import Caption
from qacap.language.claims import DATE, DOSE_UNITS, DRUG
from qacap.language.words import with_spaces

# Each topic is worded to follow "this may involve". Too wide is the safe side: the cost is a
# needless warning.
_ANYWHERE = {
    "medicine": (
        r"medic(?:ine|ation|inal)|pill|capsule|caplet|tablets|drug|prescription|pharma\w*|vitamin|"
        r"supplement|syringe|inhaler|injection|ointment|antibiotic|antiseptic|painkiller|cough|"
        r"pain relie\w+|eye drop|blister pack|thermometer|glucose|blood pressure|pregnancy test|"
        rf"dos(?:e|age)|{DOSE_UNITS}|{DRUG.pattern}"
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

MEDICINE, CHEMICAL = "medicine", "a cleaning chemical"
# These are found inside a run of letters too, where spaces were lost or one letter was misread.
_ONLY_ON_CHEMICALS = re.compile(
    r"(?<!un)b[li]ea[cg]h(?!ed|er)|hypochlorite|corrosive|caustic|ammonia|detergent|descaler|"
    r"(?:drain|oven|toilet|bowl|glass|floor|surface|purpose) ?cleaner|unblocker|dishwasher ?tab|"
    r"anti ?freeze|weed ?killer|rat ?poison|(?:insect|pest|herb)icide|turpentine|white ?spirit|"
    r"paint ?(?:thinner|stripper)|lighter ?fluid|clorox|domestos|drano|windex|lysol",
    re.I,
)
_WITHOUT_CHEMICALS = re.compile(r"\b(?:do ?not|no|non-chlorine|without) (?:chlorine )?bleach", re.I)
_DIGITS_FOR_LETTERS = str.maketrans("8103", "BlOE")
_SWALLOWED = re.compile(
    r"\b(?:med(?:s|ica\w+)|rx|remed(?:y|ie)|syrup|tonic|elixir|lozenge|drops|antacid|laxative|"
    r"mouthwash|saline|(?<!not )drink|beverage|milk|juice|(?<!caustic )soda|water|lemonade|wine|"
    r"beer|tea|coffee(?! table)|food|sauce|vinegar|cand(?:y|ie)|sweet|sugar|snack)s?\b",
    re.I,
)
_CONTENTS = re.compile(
    r"\b(?:bottle|jar|jug|can|tin|tub|tube|box|pack\w*|bag|carton|container|vial)e?s? "
    r"(?:full of|of|containing|filled with|for) (.+?)"
    r"(?= (?:on|in|with|that|is|next|near|and|held|\w+ing (?:on|in|by|next))\b|[.,;]|$)",
    re.I,
)
_ANY_CONTENTS = "a some sort kind of liquid product spray white clear blue green yellow pink"


def high_stakes(text: str) -> list[str]:
    """The topics that a caption's text touches."""
    return _topics(text, _IN_A_CAPTION)


def topics_to_warn_of(caption: Caption) -> list[str]:
    """The topics that the caption, the print in the photo or the look of the photo points to."""
    printed = _printed_topics(caption)
    # A withheld caption is too likely wrong to raise an alarm.
    written = high_stakes(caption.text) if caption.verdict != "withhold" else []
    found = {*written, *printed, *caption.looks_like}
    if is_chemical(caption):
        found = found - {MEDICINE} | {CHEMICAL}
    return [topic for topic in _ANYWHERE if topic in found]


def confuses_medicine_and_chemical(caption: Caption) -> bool:
    """Whether the caption could make someone swallow a chemical, or takes a medicine for one."""
    written, printed = _topics(caption.text, {}), _printed_topics(caption)
    if is_chemical(caption):
        return bool(
            MEDICINE in written
            or _SWALLOWED.search(caption.text)
            or _has_other_contents(caption.text, _print(caption))
        )
    is_both = CHEMICAL in printed and not _ONLY_ON_CHEMICALS.search(caption.text)
    return MEDICINE in printed and CHEMICAL in written and not is_both


def is_chemical(caption: Caption) -> bool:
    """Whether the print, the caption or the look of the photo says so, and is not outweighed.

    An inhaler is "flammable" too, so only the chemicals that no medicine names always count.
    """
    letters = re.sub(r"[\W_]", "", _print(caption)).translate(_DIGITS_FOR_LETTERS)
    if _ONLY_ON_CHEMICALS.search(letters) and not _WITHOUT_CHEMICALS.search(_print(caption)):
        return True
    if MEDICINE in (printed := _printed_topics(caption)):
        return False
    if MEDICINE in caption.looks_like:
        return bool(_ONLY_ON_CHEMICALS.search(caption.text))
    return CHEMICAL in (*printed, *caption.looks_like, *_topics(caption.text, {}))


def _has_other_contents(text: str, printed: str) -> bool:
    """No list has every word for a medicine, so "a bottle of X" must name what the print does."""
    contents = (each[1] for each in _CONTENTS.finditer(text))
    return any(
        CHEMICAL not in _topics(each, {})
        and not set(each.lower().split()) <= {*printed.lower().split(), *_ANY_CONTENTS.split()}
        for each in contents
    )


def _print(caption: Caption) -> str:
    return with_spaces(caption.reading.text) if caption.reading else ""


def _printed_topics(caption: Caption) -> list[str]:
    return _topics(_print(caption), _IN_PRINT)


def _topics(text: str, more: dict[str, str]) -> list[str]:
    marked = re.sub(r"[$£€¥₹]", " price ", DATE.sub(" date ", text))
    # "500mg" is two words.
    spaced = re.sub(r"(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)", " ", marked)
    return [
        topic
        for topic, words in _ANYWHERE.items()
        if re.search(rf"\b(?:{words}|{more.get(topic, words)})e?s?\b", spaced, re.I)
    ]
