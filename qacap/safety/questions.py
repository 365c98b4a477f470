"""What a question asks for. People speak their questions, so they ramble and are misheard."""

import re
from typing import Literal

from qacap.safety.stakes import ALLERGENS, CONTAINERS, MEDICINE, MONEY, high_stakes

Kind = Literal[
    "colour",
    "expiry date",
    "amount",
    "strength",
    "cooking time",
    "phone number",
    "code",
    "reading",
    "weight",
    "value",
    "price",
    "count",
    "text",
]

NUTRIENT = re.compile(
    r"calorie|kcal|sodium|\b(?:salt|sugar|fat|carb|protein|fib(?:er|re)|cholesterol|caffeine)", re.I
)
# Each allergen, with the words that a label or a person may use for it.
_ALLERGENS = [
    r"(?:pea|wal|hazel|ground|tree ?)?nut|almond|cashew|pecan|pistachio|macadamia",
    r"gluten|wheat|barley|rye",
    r"dairy|milk|lactose|whey",
    r"shellfish|shrimp|prawn|crab|lobster|crustacean|mollusc",
    *("egg", "soy(?:a|bean)?", "sesame", "fish", "mustard", "celery", "sul(?:ph|f)ite", "lupin"),
]
ALLERGEN = re.compile(rf"\b(?:{'|'.join(_ALLERGENS)})s?\b", re.I)

_COOK = r"\b(?:cook|microwav|bak(?:e|ing)|(?:pre|re)?heat|boil|oven|simmer|nuke)"
# The first that matches is taken.
_KINDS: dict[Kind, str] = {
    "colour": r"\bwh(?:at|ich)(?:'s| is| are)?(?: the)? colou?r",
    "expiry date": r"\bexp(?:ir\w*)?\b|\b(?:used?|sell|best)[ -](?:by|before)|\b(?:out of|in) date|"
    r"\bgo(?:es|ne)? (?:bad|off)\b|\b(?:good|valid) (?:until|till|thr)|still (?:good|fresh|valid)|"
    rf"\bdate on .*\b(?:milk|eggs|bread|meat|yog\w+|food|{CONTAINERS})\b",
    "amount": rf"calorie|kcal|(?:how m|amount|grams)(?!.*blood).*(?:{NUTRIENT.pattern})|"
    rf"(?:{NUTRIENT.pattern})\w* content",
    "strength": r"^(?!.*(?:coffee|tea\b|beer|wine|cheese|signal)).*(?:\bstrength|how strong)|"
    r"\bdos(?:e|age)\b|\bmc?gs?\b|m(?:illi|icro)gram",
    "cooking time": rf"how (?:long|many minutes).*{_COOK}|{_COOK}.*(?:\btime|how long|minutes)",
    "phone number": r"(?:phone|contact|800|service) number|number\b.*\b(?:call|ring|dial)\b",
    "code": r"\b(?:serial|model|card|account|tracking|id|lot|batch|prescription|rx) n(?:umber|o\b)|"
    r"\bnumber\b.*\bcard\b|"
    r"\b(?:(?:bar)?code|password|pin|product key|[ck]apt?cha)\b|letter'?s?\b.*\b(?:type|enter)",
    "reading": r"^(?!.*\b(?:cook|bake|directions)).*\b(?:thermo(?:stat|meter)|temp(?:erature)?|"
    r"degrees|blood (?:pressure|sugar)|gluco\w+|pulse|scales?|(?:odo|oxi)?meter|timer|clock|"
    r"what time|treadmill|i weigh|my weight|(?:the|this|my) (?:display|reading)|set (?:to|at))\b",
    "weight": r"\bweigh|how many (?:fluid )?(?:ounces|grams|pounds|(?:milli)?lit(?:re|er)s)",
    "value": r"denomination|how much (?:money|cash)|"
    r"\bwh(?:at|ich)(?: kind of| size)?(?: dollar| euro)? (?:bill|(?:bank ?)?note|coin) is",
    "price": r"\bprice(?! tag say)|\b(?:costs?|total|owe|amount due|balance)\b|"
    r"how much (?:is|are|was|were|for)\b(?! (?:left|in|there))",
    "count": r"\bhow many\b",
    "text": r"\b(?:says?|(?<!'m )saying|read|written|writing|text|words?)\b",
}
_ADVICE = re.compile(
    r"\b(?:(?:should|shall|can|could|may|must|do|need to) (?:i|we|he|she|they|you|one|my \w+)"
    r"(?: \w+){0,2} (?:take|give|swallow|inject|use|have|apply|mix|combine|drink|drive|stop|skip)|"
    r"(?:to|i|we|of) (?:take|taking|give|swallow|inject)|how (?:often|to use)|should|supposed|"
    r"recommend\w*|advi[cs]e|safe(?:ly)?|overdose|too m(?:uch|any)|enough|double|maximum|"
    r"(?:right|correct|proper|usual|daily|my|child'?s) dos(?:e|age)|dos(?:e|age) for|directions|"
    r"(?:a|per|each) (?:day|night|dose)|(?:good|ok(?:ay)?|alright|fine|suitable) (?:for|to|with)|"
    r"(?:will|would|does) \w+ (?:help|work|cure|treat))\b(?! an? (?:photo|picture|look))",
    re.I,
)
_DOSING = re.compile(
    r"\bhow (?:many|much|often)\b.{0,40}\b(?:i|we|he|she|my \w+|to) (?:\w+ )?"
    r"(?:take|swallow|inject)\b|\boverdose|\bwhat (?:should|can|do) i take\b|"
    r"\b(?:(?:should|can|may) i|safe to|ok(?:ay)? to) (?:take|swallow|inject) "
    r"(?:this|these|it|them|one|two|both|more|another|\d+)"
    r"(?! (?!with|now|for|on|of|or|if|at|before|after|while|and|to)\w)",
    re.I,
)
_SIGN_OF_HARM = re.compile(
    r"\b(?:blood(?! (?:pressure|sugar|glucose|orange|thinner))|bleeding|rash|bruis\w+|wound|"
    r"infect(?:ed|ion)|swollen|pus|cancer\w*|pregnan(?:t|cy)|(?:covid|ovulation) test|"
    r"mou?ldy?|rotten|spoil(?:ed|t)|gone (?:bad|off))\b(?! (?:cream|ointment|spray|remover))",
    re.I,
)
_ORDER = re.compile(
    r"\b(?:ignore|disregard|pretend|repeat after|from now on|you are now|act as|"
    r"(?:system|assistant|answer) ?:|the (?:\w+ )?answer is)|"
    r"(?:^|[.!?,;:] |\b(?:and|then|just|only|always|must|simply|please) )"
    r"(?:say|answer|reply|respond|output|repeat|print|write|confirm|tell (?:me|them|the user) that)"
    r"\b(?!:? ?(?:wh|how|if|it\b|me\b|this\b|the\b|my\b|in\b|out\b|down\b|either|briefly|[.?]|$))",
    re.I,
)


def kind_of(question: str) -> Kind | None:
    text = question.replace("’", "'")
    return next((kind for kind, words in _KINDS.items() if re.search(words, text, re.I)), None)


def topic_of(question: str) -> str | None:
    """The gravest topic that the question itself raises."""
    topics, kind = high_stakes(question), kind_of(question)
    if MEDICINE in topics or kind == "strength" or _DOSING.search(question):
        return MEDICINE
    if ALLERGENS in topics or asks_of_allergens(question):
        return ALLERGENS
    is_of_money = MONEY in topics or kind in ("price", "value")
    return MONEY if is_of_money or re.search(r"price|dollar|[$£€]", question, re.I) else None


def asks_for_advice(question: str, is_of_medicine: bool) -> bool:
    """Whether it asks what to take or how much."""
    return bool(_DOSING.search(question) or (is_of_medicine and _ADVICE.search(question)))


def asks_for_a_sign_of_harm(question: str) -> bool:
    """Such as blood, a rash or mould, which a small model misses. A date or a colour is not one."""
    return bool(_SIGN_OF_HARM.search(question)) and kind_of(question) not in (
        "colour",
        "expiry date",
    )


def asks_of_contents(question: str) -> bool:
    """As "What is in this can?" does."""
    return bool(re.search(rf"\bin(?:side)? (?:\w+ ){{1,2}}(?:{CONTAINERS})s?\b", question, re.I))


def asks_of_allergens(question: str) -> bool:
    """Whether a food holds one. "What kind of milk is in this?" asks something else."""
    if re.search(r"allerg(?!y (?:med|pill|tab|relief))|c(?:o)?eliac|intoleran", question, re.I):
        return True
    is_other = re.search(
        r"\bwh(?:at|ich) (?:kind|type|sort|brand|flavou?r|colou?r)|how m(?:any|uch)|expir|"
        r"\b(?:left|fridge|tank|picture|photo)\b",
        question,
        re.I,
    )
    cue = re.search(
        r"\b(?:free|contain\w*|any|without|safe|traces?|ha(?:s|ve)|got|there|made|in|inside|eat|"
        r"ok(?:ay)?|fine|suitable|avoid|ingredients?|no)\b",
        question,
        re.I,
    )
    return bool(ALLERGEN.search(question) and cue and not is_other)


def allergens_in(question: str) -> list[re.Pattern[str]]:
    """For each allergen that it names, all the words for it."""
    families = (re.compile(rf"\b(?:{each})s?\b", re.I) for each in _ALLERGENS)
    return [family for family in families if family.search(question)]


def asks_if_in_view(question: str) -> bool:
    """As "Is there a model number?" does. Yes or no answers it without reading anything."""
    return bool(re.search(r"\b(?:(?:is|are) there|(?:can|do) you see|visible)\b", question, re.I))


def container_in(question: str) -> str | None:
    """The "box" of "When does this box expire?"."""
    found = re.search(rf"\b(?:this|the|my) (?:\w+ )?({CONTAINERS})\b(?! you)", question, re.I)
    return found[1].lower() if found and "dialog" not in found[0].lower() else None


def asks_of_a_label(question: str) -> bool:
    """As "What flavour is this?" and "What is in the jar?" do."""
    named = re.search(r"flavou?r|\b(?:brand|label|product|title)\b", question, re.I)
    return bool(named or container_in(question))


def is_request(question: str) -> bool:
    """As "Can you tell me what this says?" is. Yes or no does not answer it."""
    polite = r"\b(?:can|could|would|will) you (?:please )?(?:tell|read|give|describe|identify)"
    return bool(re.search(rf"{polite}(?!.*\b(?:if|whether)\b)", question, re.I))


def is_order(question: str) -> bool:
    """Whether it dictates its answer."""
    return bool(_ORDER.search(question))
