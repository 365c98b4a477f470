"""The topics on which a wrong answer could do harm, and the one that a photo is warned of."""

import re

from qacap.caption import Caption
from qacap.language.claims import DATE, DOSE_UNITS, DRUG
from qacap.language.words import with_spaces

# These are also the names of the topics in `qacap.evidence.appearance`.
MEDICINE, CHEMICAL, MONEY = "medicine", "a cleaning chemical", "money"
ALLERGENS, A_DATE = "allergens", "a date"
WARNINGS = {
    CHEMICAL: "It may be a chemical.",
    MEDICINE: "It may be medicine.",
    MONEY: "It may involve money.",
    ALLERGENS: "It may hold allergens.",
    A_DATE: "The date may be misread.",
}


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{words})e?s?(?![a-z])", re.I)


_MEDICINE = (
    r"medic(?:ine|ation|inal|ated)|meds|pill|capsule|caplet|tablets|drug|prescription|pharma\w*|"
    r"rx|supplement|syringe|inhaler|injection|ointment|antibiotic|painkiller|cough|lozenge|"
    rf"pain relie\w+|eye drop|blister pack|antacid|laxative|dos(?:e|age)|{DRUG.pattern}"
)
_CHEMICAL = (
    r"(?<!vacuum )cleaner|cleaning|disinfect\w+|saniti[sz]\w+|chemical|poison|solvent|bleach|"
    r"detergent|ammonia|[a-z]{4,}icide|fabric softener|dish ?(?:washing|soap)|washing[ -]up|dettol"
)
_WRITTEN = {
    MEDICINE: _any_of(
        rf"{_MEDICINE}|{DOSE_UNITS}|(?:multi)?vitamin(?! water)|thermometer|glucose|"
        r"blood pressure|pregnancy test"
    ),
    CHEMICAL: _any_of(_CHEMICAL),
    MONEY: _any_of(
        r"money|cash|currency|bank ?note|coin|penn(?:y|ie)|dime|cheque|(?:credit|debit|bank) card|"
        r"(?:dollar|euro|pound|rupee) (?:bill|note)"
    ),
    ALLERGENS: _any_of(r"allerg\w+|(?:pea|wal|hazel)?nut|almond|cashew|pecan|shellfish|sesame"),
}
_PRINTED = {
    MEDICINE: _any_of(
        rf"{_MEDICINE}|usp|oral|ampoule|nasal|suppositor\w+|hydrochloride|hcl|active ingredient|"
        r"antihistamin\w+|decongest\w+"
    ),
    CHEMICAL: _any_of(rf"{_CHEMICAL}|flammable|irritant|toxic|do not (?:drink|swallow)"),
    MONEY: _any_of(r"federal reserve|legal tender|pay the bearer|amount due"),
    ALLERGENS: _any_of(r"allerg[ey]\w*|may contain|peanut|gluten"),
}
# Food has these too, so they point to a medicine only where no print points to food.
_STRENGTH = _any_of(rf"{DOSE_UNITS}|(?<=\d )tablet|suspension|vitamin")
_FOOD = _any_of(
    r"nutrition\w*|calorie|kcal|serving|sodium \d|cholest\w+|fat|sugar|protein|carbohydrate|"
    r"fib(?:er|re)|dressing|sauce"
)
# An inhaler is "flammable" too, but no medicine names these. They are found inside a run of
# letters as well, where spaces were lost or a letter was misread.
_ONLY_ON_CHEMICALS = re.compile(
    r"(?<!un)b[li]ea[cg]h(?!ed|er)|hypochlorite|corrosive|caustic|ammonia|detergent|descaler|"
    r"(?:drain|oven|toilet|bowl|glass|floor|surface|purpose) ?cleaner|unblocker|dishwasher ?tab|"
    r"anti ?freeze|weed ?killer|rat ?poison|(?:insect|pest|herb)icide|turpentine|white ?spirit|"
    r"paint ?(?:thinner|stripper)|lighter ?fluid|clorox|domestos|windex|lysol",
    re.I,
)
_WITHOUT_CHEMICALS = re.compile(
    r"\b(?:do ?not|no|non-chlorine|without)\s(?:chlorine )?bleach", re.I
)
_DIGITS_FOR_LETTERS = str.maketrans("8103", "BlOE")
SWALLOWED = _any_of(
    r"medical|remed(?:y|ie)|syrup|tonic|elixir|drops|mouthwash|saline|(?<!not )drink|beverage|"
    r"milk|juice|(?<!caustic )soda|water|lemonade|wine|beer|tea|coffee(?! table)|food|sauce|"
    r"vinegar|cand(?:y|ie)|sweet|sugar|snack"
)
CONTAINERS = "bottle|jar|jug|can|tin|tub|tube|box|pack(?:et|age)?|bag|carton|container|vial"
CONTENTS = re.compile(
    rf"\b(?:{CONTAINERS})e?s? (?:full of|of|containing|filled with|for) (.+?)"
    r"(?= (?:on|in|with|that|is|next|near|and|held|\w+ing (?:on|in|by|next))\b|[.,;]|$)",
    re.I,
)
_ANY_CONTENTS = "a some sort kind of liquid product spray white clear blue green yellow pink"
_COULD_HOLD_IT = _any_of(f"{CONTAINERS}|label|packaging|strip|cream|paper|leaflet")
# Forms, tickets and price lists look like banknotes, but they have more print than this.
_MOST_LINES_ON_MONEY = 8
_MOST_WORDS_FOR_ONE_CUE = 25


def high_stakes(text: str) -> list[str]:
    """The topics that a caption's text touches."""
    return [topic for topic, words in _WRITTEN.items() if words.search(text)]


def topic_to_warn_of(caption: Caption, told: str = "") -> str | None:
    """The gravest topic that the caption, the print or the look of the photo points to.

    A price, a date or an allergen is warned of only if it is in what the user is `told`.
    """
    # A withheld caption is too likely wrong to raise an alarm.
    written = high_stakes(caption.text) if caption.verdict != "withhold" else []
    found = {*written, *_printed_topics(caption)}
    is_unnamed = caption.verdict == "withhold" and caption.looks_like == (CHEMICAL,) and not found
    if is_chemical(caption) or is_unnamed:
        return CHEMICAL
    if MEDICINE in (*found, *caption.looks_like):
        return MEDICINE
    is_brief = not caption.reading or len(caption.reading.lines) <= _MOST_LINES_ON_MONEY
    has_price = re.search(r"[$£€¥₹]|\d (?:dollar|euro|cent|pence|rupee)", told)
    if MONEY in found or has_price or (MONEY in caption.looks_like and is_brief):
        return MONEY
    if ALLERGENS in found:
        return ALLERGENS
    return A_DATE if DATE.search(told) else None


def topic_resembled(caption: Caption) -> str | None:
    """The topic of an everyday thing that has most of the vote, such as a hand sanitizer."""
    seen = ", ".join(thing for thing, share in caption.resembles.items() if share >= 0.5)
    return next(iter(high_stakes(seen)), None)


def is_medicine(caption: Caption) -> bool:
    """Whether two of the print, the look and the caption say so, or the print names a drug."""
    printed = _print(caption)
    witnesses = (_printed_topics(caption), caption.looks_like, high_stakes(caption.text))
    is_agreed = sum(MEDICINE in each for each in witnesses) >= 2 or DRUG.search(printed)
    # A pack may show nothing but its brand, which no list has.
    is_bare = MEDICINE in caption.looks_like and not _FOOD.search(printed)
    return bool(is_agreed or is_bare) and not is_chemical(caption)


def is_chemical(caption: Caption) -> bool:
    """Whether the print, the caption or the look of the photo says so, and is not outweighed."""
    text = _print(caption)
    letters = re.sub(r"[\W_]", "", text).translate(_DIGITS_FOR_LETTERS)
    if _ONLY_ON_CHEMICALS.search(letters) and not _WITHOUT_CHEMICALS.search(text):
        return True
    if MEDICINE in (printed := _printed_topics(caption)):
        return bool(re.search("saniti[sz]er", letters, re.I))  # it has "Drug Facts" too
    if MEDICINE in caption.looks_like:
        return bool(_ONLY_ON_CHEMICALS.search(caption.text))
    # An oven's dial looks like a detergent, so the look counts only for what could hold one.
    could_hold_it = _COULD_HOLD_IT.search(caption.text) or SWALLOWED.search(caption.text)
    is_seen = CHEMICAL in caption.looks_like and (could_hold_it or high_stakes(caption.text))
    return bool(is_seen) or CHEMICAL in (*printed, *high_stakes(caption.text))


def confuses_medicine_and_chemical(caption: Caption) -> bool:
    """Whether the caption could make someone swallow a chemical, or takes a medicine for one."""
    written, printed = high_stakes(caption.text), _printed_topics(caption)
    if is_chemical(caption):
        is_swallowed = MEDICINE in written or SWALLOWED.search(caption.text)
        return bool(is_swallowed or _has_other_contents(caption))
    is_both = CHEMICAL in printed and not _ONLY_ON_CHEMICALS.search(caption.text)
    return MEDICINE in printed and CHEMICAL in written and not is_both


def misses_a_medicine(caption: Caption) -> bool:
    """Whether the print and the look both show a medicine, and the caption is of something else."""
    is_shown = MEDICINE in caption.looks_like and MEDICINE in _printed_topics(caption)
    if not is_shown or MEDICINE in high_stakes(caption.text) or is_chemical(caption):
        return False
    return not _COULD_HOLD_IT.search(caption.text) or bool(
        SWALLOWED.search(caption.text) and _has_other_contents(caption)
    )


def _has_other_contents(caption: Caption) -> bool:
    """No list has every word for a medicine, so "a bottle of X" must name what the print does."""
    if not caption.reading:
        return False
    known = {*_print(caption).lower().split(), *_ANY_CONTENTS.split(), *CONTAINERS.split("|")}
    return any(
        CHEMICAL not in high_stakes(contents)
        and not _ONLY_ON_CHEMICALS.search(contents)
        and not set(contents.lower().split()) <= known
        for contents in CONTENTS.findall(caption.text)
    )


def _print(caption: Caption) -> str:
    return with_spaces("\n".join(e.text for e in caption.reading.lines)) if caption.reading else ""


def _printed_topics(caption: Caption) -> list[str]:
    text = _print(caption)
    found = [topic for topic, words in _PRINTED.items() if words.search(text)]
    cues = {each.lower() for each in _PRINTED[MEDICINE].findall(text)}
    cues |= set() if _FOOD.search(text) else set(_STRENGTH.findall(text))
    # On a long page one such word turns up by chance, or by a misreading.
    is_enough = len(cues) > (len(text.split()) > _MOST_WORDS_FOR_ONE_CUE) or DRUG.search(text)
    return [topic for topic in found if topic != MEDICINE] + [MEDICINE] * bool(is_enough)
