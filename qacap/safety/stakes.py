"""Captions that could do harm if wrong, and the numbers and names in them."""

import re
from collections.abc import Sequence
from itertools import groupby

from qacap.caption import Caption, Word

# The model's own probability, since a calibrated one is about wording and not about reading.
# Chosen on drawn labels; scripts/measure/labels.py tests it on others.
SURE_FROM = 0.55

_DRUGS = (
    r"paracetamol|acetaminophen|aspirin|insulin|codeine|morphine|warfarin|metformin|tylenol|advil|"
    r"aleve|nurofen|calpol|benadryl|zyrtec|claritin|nyquil|epipen|tramadol|naproxen|"
    r"\w+(?:profen|cillin|mycin|cycline|azole|statin|olol|pril|sartan|dipine|azepam|xetine|"
    r"tadine|rizine|codone|isone|olone|pentin|thyroxine)"
)
_MONTHS = (
    "january|february|march|april|may|june|july|august|september|october|november|december|"
    "jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
)
# Too wide is the safe side: the cost is a needless warning.
_TOPICS = {
    "medicine": (
        r"medic(?:ine|ation|inal)|pill|capsule|caplet|tablets|drug|prescription|pharmac\w+|vitamin|"
        r"supplement|syringe|inhaler|injection|ointment|antibiotic|antiseptic|painkiller|cough|"
        r"pain relie\w+|eye drop|blister pack|thermometer|glucose|blood pressure|pregnancy test|"
        rf"dos(?:e|age)|\d* ?(?:mg|mcg|ml|iu|milligram)|{_DRUGS}"
    ),
    "money": (
        r"money|cash|currency|bank ?note|bill|coin|dollar|euro|pound|cent|pence|penn(?:y|ie)|dime|"
        r"nickel|quarter|rupee|yen|price|receipt|cheque|invoice|(?:credit|debit|bank|gift) card"
    ),
    "allergens": (
        r"allerg\w+|ingredient|(?:pea|wal|hazel)?nut|almond|cashew|pecan|pistachio|gluten|wheat|dairy|milk|egg|"
        r"lactose|soya?|sesame|mustard|celery|lupin|sul(?:ph|f)ite|shellfish|shrimp|prawn"
    ),
    "a date": (
        r"date|expir\w+|exp|(?:use|sell|best)[ -](?:by|before)|calendar|(?:19|20)\d\d|"
        rf"\d+[/.-]\d+[/.-]\d+|(?:{_MONTHS})\.? \d+\w*|\d+\w* (?:of )?(?:{_MONTHS})"
    ),
    "a cleaning chemical": (
        r"bleach|clean(?:er|ser|ing)|detergent|disinfect\w+|saniti[sz]er|ammonia|chemical|poison|"
        r"solvent|acid|\w+icide|aerosol|spray (?:bottle|can)|laundry|dish ?(?:washing|soap)|"
        r"washing[ -]up|descaler|clorox|lysol|windex|domestos|dettol"
    ),
}
_PATTERNS = {topic: re.compile(rf"\b(?:{words})e?s?\b", re.I) for topic, words in _TOPICS.items()}
_PRICE = re.compile(r"[$£€¥₹]")
_SPELT_NUMBER = re.compile(
    r"(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|thirty|"
    r"forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand)\b",
    re.I,
)
_DRUG = re.compile(rf"(?:{_DRUGS})\b", re.I)


def high_stakes(text: str) -> list[str]:
    """The topics that a caption touches, worded to follow "this may involve"."""
    priced = _PRICE.sub(" price ", text)
    return [topic for topic, pattern in _PATTERNS.items() if pattern.search(priced)]


def without_guesses(caption: Caption, legible: bool) -> str:
    """The caption, less each number or name that the model is unsure of or could not have read."""
    words = caption.words or tuple(map(Word, caption.text.split()))
    kinds = _kinds([word.text for word in words], bool(high_stakes(caption.text)))
    said, context = [], set(map(_bare, caption.context.split()))
    # "Mountain Dew" stands or falls as one.
    for kind, pairs in groupby(zip(kinds, words, strict=True), key=lambda pair: pair[0]):
        run = [word for _, word in pairs]
        # What the page itself says is no guess at the picture.
        on_page = all(_bare(word.text) in context for word in run)
        if kind is None or on_page or (legible and all(map(_is_sure, run))):
            said += [word.text for word in run]
        else:
            ending = re.sub(r"[^.,;:!?]", "", re.split(r"\w", run[-1].text)[-1])
            said.append(f"(unclear {kind}){ending}")
    return " ".join(said)


def _kinds(words: Sequence[str], stakes: bool) -> list[str | None]:
    kinds: list[str | None] = []
    quoted, starts_sentence = False, True
    for word in words:
        quoted = quoted or word[0] in "\"'“‘"  # noqa: RUF001
        if re.search(r"\d", word) or (stakes and _SPELT_NUMBER.match(word)):
            kinds.append("number")
        elif quoted or _DRUG.match(word) or (word[0].isupper() and not starts_sentence):
            kinds.append(None if word.rstrip(".,") in ("TV", "I", "T-shirt") else "name")
        else:
            kinds.append(None)
        quoted = quoted and not re.search(r"[\"'”’]\W*$", word)
        starts_sentence = word[-1] in ".!?"
    return kinds


def _bare(word: str) -> str:
    return re.sub(r"^\W+|(?:['’]s)?\W*$", "", word).casefold()


def _is_sure(word: Word) -> bool:
    probability = word.confidence if word.raw_confidence is None else word.raw_confidence
    return probability is not None and probability >= SURE_FROM
