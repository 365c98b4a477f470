"""What speaks against a model's answer, however confident the model is."""

import re
from dataclasses import replace

from qacap.caption import Caption
from qacap.language.claims import DRUG, FIGURE, MONTH, UNIT, find_claims, values_in
from qacap.language.speech import CURRENCIES, spoken
from qacap.language.words import is_word
from qacap.metrics.vqa import normalised
from qacap.reading import READABLE_FROM, PhotoReading
from qacap.safety import stakes
from qacap.safety.flaws import likely
from qacap.safety.questions import ALLERGEN, asks_if_in_view, asks_of_contents, kind_of, topic_of
from qacap.safety.read_answers import is_like_a_display, whole_text
from qacap.safety.witnesses import LEGIBLE_FROM, is_in, is_misreading, weigh_claims

# Small models count badly beyond a few things.
_MOST_COUNTED = 5
_LONGER_THAN_A_DISPLAY = 7
_NOT_COUNTED = re.compile(
    rf"how many (?:\w+ )?(?:{UNIT.pattern}|minutes|hours|seconds|days|weeks|months|years|miles|"
    r"servings|times|cups|\w*spoons|bills|notes)\b",
    re.I,
)
_NUMBER_WORD = re.compile(
    r"\b(?:zero|one(?= (?!on|in|at|with|that|to|of|is)\w)|^one|two|three|four|five|six|seven|eight|"
    r"nine|ten|eleven|twelve|\w+teen(?<!canteen)|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|"
    r"hundred|thousand|million|dozen|half)\b",
    re.I,
)
_NUMBER = re.compile(
    rf"(?<![\w.])(?P<figure>-?\.?\w*\d\w*(?:[.,:/ -]\w*\d\w*)*)(?: (?P<unit>{UNIT.pattern})\b)?",
    re.I,
)
_INSTRUCTION = re.compile(
    r"\b(?:tak(?:e|en|ing)|swallow|inject|apply|daily|nightly|once|twice|every|(?:a|per) day|"
    r"hours?|bedtime|meals?|with (?:food|water)|as needed|safe|should|recommend\w*|dos(?:e|age))\b",
    re.I,
)
_TELLS_TO_TAKE = re.compile(r"\b(?:take|swallow|inject)\b.*\b(?:tablet|pill|capsule|dose|mg)", re.I)
# All that may be said of a medicine or a chemical without its print.
_HARMLESS = re.compile(
    rf"(?:{stakes.CONTAINERS}|an?|the|of|and|or|in|on|with|some|label|pill|tablet|capsule|medicine|"
    r"medication|prescription|blister|inhaler|syringe|spray|liquid|cream|clean(?:er|ing)|product|"
    r"soap|laundry|plastic|glass|round|oval|small|large|light|dark|clear|white|black|gr[ae]y|red|"
    r"orange|yellow|green|blue|purple|pink|brown|silver|gold)(?:e?s)?"
)
_IS_IT = re.compile(
    r"\b(?:is|are) (?:this|that|it|these|those|they) (?:my |an? |the |some )?([^?.,]+)", re.I
)
_SAFE_TO_SWALLOW = re.compile(
    r"edible|drinkable|\b(?:can|may|should|safe|ok(?:ay)?|good|fine) (?:i|we|to) (?:still )?"
    r"(?:eat|drink|swallow)",
    re.I,
)
_AVOIDED = rf"(?:{ALLERGEN.pattern}|allergens?|sugar|alcohol|caffeine|latex)"
_FREE_OF = re.compile(
    rf"{_AVOIDED}[ -]free|\b(?:no|free (?:of|from)|without) {_AVOIDED}|safe to (?:eat|drink)", re.I
)
_JUDGEMENT = re.compile(
    r"\b(?:high|low|normal|fever|good|bad|ok(?:ay)?|fine|healthy|above|below|\d+)\b", re.I
)
_CODE_NAME = re.compile(
    r"\b(?:(?P<serial>serial|s/n)|(?P<model>model)|(?P<lot>lot|batch)|(?P<part>part|p/n))\b", re.I
)
_HARMFUL = re.compile(r"danger|harm|toxic|poison", re.I)
_FOOD_WORD = re.compile(r"flavou?r|\beat|\bdrink|taste", re.I)


def objection(answer: Caption) -> str | None:
    """Why an answer must not be told. It quotes neither the answer nor the print."""
    if is_blind_guess(answer):
        return "Nothing can be made out in the photo."
    if _hides_a_chemical(answer):
        return "It may confuse a chemical with a medicine, a food or a drink."
    if _TELLS_TO_TAKE.search(answer.text) or (is_of_medicine(answer) and _could_be_advice(answer)):
        return "It could be taken as advice on a medicine."
    if _judges_a_display(answer):
        return "It depends on the digits of a display, which are often misread."
    if _reassures(answer):
        return "It says that something is safe to eat or drink, which a photo cannot show."
    # A banknote's value is checked against the print where it is chosen.
    is_exempt = is_count(answer) or kind_of(answer.question) == "value"
    if not (is_exempt or has_only_read_numbers(answer)):
        return "It gives a number that was not read in the photo."
    if _needs_print(answer) and not _is_borne_out(answer):
        return "A mistake could do harm here, and the print does not bear the answer out."
    if _contradicts_print(answer):
        return "It gives a name, and the print in the photo has another."
    if _quotes_nothing(answer) and answer.reading and whole_text(answer.reading):
        return "It gives words, and the print in the photo has others."
    if _only_echoes(answer):
        return "It only repeats words of the question, which were not read in the photo."
    return None


def doubt(answer: Caption) -> str | None:
    """Why an answer that may be told is not told plainly."""
    if answer.confidence is None or not answer.is_calibrated:
        return "The model is not calibrated, so its chance of being right is unknown."
    if is_count(answer):
        return "It is a count, which no print confirms."
    if _unread_names(answer) or _quotes_nothing(answer):
        return "It gives a name or words that were not read in the photo."
    is_food = stakes.SWALLOWED.search(answer.text) or ALLERGEN.search(answer.text)
    if is_food and not _has_only_read_words(answer):
        return "It names a food or a drink that no print confirms."
    if asks_of_contents(answer.question) and not _has_only_read_words(answer):
        return "It tells what is in a container, and no print confirms that."
    return None


def is_of_medicine(answer: Caption) -> bool:
    """Whether the question or the photo is, whatever the model said."""
    return stakes.MEDICINE in (topic_of(answer.question), stakes.topic_to_warn_of(_photo(answer)))


def is_blind_guess(answer: Caption) -> bool:
    """A colour and a light can be told from a blank photo. A calibration has weighed the flaws."""
    is_blank = answer.plain_colour or (
        "unrecognisable" in likely(answer.flaws) and not answer.is_calibrated
    )
    needs_little = re.search(r"colou?r|\b(?:light|lamp|dark|bright|sky)", answer.question, re.I)
    return bool(is_blank and not needs_little and not _says(answer, "no"))


def is_count(answer: Caption) -> bool:
    """Whether it counts a few things that can be seen, where a miscount does no harm."""
    values = values_in(normalised(answer.text))
    is_few = len(values) == 1 and max(values) in range(_MOST_COUNTED + 1)
    is_seen = kind_of(answer.question) == "count" and not _NOT_COUNTED.search(answer.question)
    return is_few and is_seen and not topic_of(answer.question) and not is_of_medicine(answer)


def has_only_read_numbers(answer: Caption) -> bool:
    """Whether each number is the whole of one that was read twice, with the same unit and month."""
    reading = answer.reading or PhotoReading()
    lines = [
        _in_full(line.text)
        for line in reading.lines
        if line.numbers_confirmed and line.confidence >= LEGIBLE_FROM
        if not is_like_a_display(line, reading)
        or (kind_of(answer.question) == "code" and len(line.text) >= _LONGER_THAN_A_DISPLAY)
    ]
    text = re.sub(r"(?i)\b(?:mp3|3d)\b", "", _in_full(answer.text))
    if _NUMBER_WORD.search(text) and not is_in(answer.text, [" ".join(_lines(answer))]):
        text = normalised(text)  # "two dollars" may be printed as $2
        if _NUMBER_WORD.search(text):
            return False
    if numbers := list(_NUMBER.finditer(text)):
        if kind_of(answer.question) == "reading":
            return False
        months = [each[:3].lower() for each in text.split() if MONTH.fullmatch(each)]
        lines = [line for line in lines if all(month in line.lower() for month in months)]
    return all(any(map(_whole(each).search, lines)) for each in numbers)


def _in_full(text: str) -> str:
    """With units and months spelt out, but with each price and date still one number."""
    text = re.sub(rf"([$£€¥₹]) ?({FIGURE})", lambda m: f"{m[2]} {CURRENCIES[m[1]]}", text)
    text = re.sub(r"(?<=[a-z]{4})(?=\d)", " ", re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))
    return spoken(text).replace(" slash ", "/")


def _whole(number: re.Match[str]) -> re.Pattern[str]:
    """People write 1-877-328 as "1 877 328", but 5 is not in 0.5, -5, 1/5, 15 or B5."""
    figure = re.sub(r"(?<=\w)[ /-]", "\0", number["figure"])
    figure = re.sub(r"(?<=[^\W\d])(?=\d)|(?<=\d)(?=[^\W\d])", "\1", figure)
    figure = re.escape(figure).replace("\0", "[ /-]+").replace("\1", "[ -]?")
    unit = f" ?{re.escape(number['unit'].removesuffix('s'))}" if number["unit"] else r"(?!\w)"
    return re.compile(rf"(?<![\w.-])(?<!\d[,:/ ]){figure}(?![.,:/ -]?\d){unit}", re.I)


def _could_be_advice(answer: Caption) -> bool:
    """ "2 tablets" is on the label, but it is advice unless it is the size of the pack."""
    is_asked = kind_of(answer.question) not in (None, "count", "text") or re.search(
        r"\bin (?:this|the|a|it)\b", answer.question
    )
    starts_with_number = re.match(r"\d", answer.text) or _NUMBER_WORD.match(answer.text)
    return bool(_INSTRUCTION.search(answer.text) or (starts_with_number and not is_asked))


def _judges_a_display(answer: Caption) -> bool:
    claim = answer.question if _says(answer, "yes", "no") else answer.text
    return kind_of(answer.question) == "reading" and bool(_JUDGEMENT.search(claim))


def _needs_print(answer: Caption) -> bool:
    is_code = kind_of(answer.question) == "code" and not _says(answer, "yes", "no")
    has_address = re.search(r"\w(?:\.[a-z]{2}|@|://)", answer.text)
    asks_of_number = _says(answer, "yes", "no") and _asks_of_value(answer.question)
    is_grave = is_of_medicine(answer) or stakes.is_chemical(_photo(answer))
    return bool(is_code or has_address or asks_of_number or is_grave or DRUG.search(answer.text))


def _has_only_read_words(answer: Caption) -> bool:
    """Nothing is mended here, since many medicines differ from another by a letter or two."""
    lines = [*_lines(answer), *map(spoken, _lines(answer))]
    words = re.findall(r"[^\W\d_]+", answer.text.lower())
    return all(_HARMLESS.fullmatch(each) or is_in(each, lines) for each in words)


def _is_the_code(answer: Caption) -> bool:
    """A model number is no serial number, and digits are not the letters that were asked for."""
    if answer.text.isdigit() and re.fullmatch(
        r"(?is)(?!.*(?:number|digit)).*letter.*", answer.question
    ):
        return False
    asked = {each.lastgroup for each in _CODE_NAME.finditer(answer.question)}
    for line in _lines(answer):
        named = {each.lastgroup for each in _CODE_NAME.finditer(line)}
        if is_in(answer.text, [line]) and (asked & named or not (asked and named)):
            return True
    return False


def _is_borne_out(answer: Caption) -> bool:
    lines = _lines(answer)
    if not _says(answer, "yes", "no"):
        is_code = kind_of(answer.question) == "code"
        return _is_the_code(answer) if is_code else _has_only_read_words(answer)
    if stakes.is_chemical(_photo(answer)) and not _asks_of_value(answer.question):
        return True  # what could do harm has been ruled out before
    if not (named := _IS_IT.search(answer.question)):
        is_plain = not (DRUG.search(answer.question) or _asks_of_value(answer.question))
        return is_plain and asks_if_in_view(answer.question)
    # "Is this my aspirin?" is borne out as "aspirin" would be, and denied by another name.
    claim = replace(answer, text=named[1], question="")
    if _says(answer, "yes"):
        return _has_only_read_words(claim) and has_only_read_numbers(claim)
    asked, printed = DRUG.findall(named[1]), DRUG.findall(" ".join(lines))
    return bool(asked and printed) and not any(is_in(each, lines) for each in asked)


def _asks_of_value(question: str) -> bool:
    has_number = re.search(r"\d", question) or _NUMBER_WORD.search(question)
    is_grave = topic_of(question) or kind_of(question) in ("reading", "expiry date", "amount")
    return bool(has_number and (is_grave or re.search(r"[$£€]|dollar|euro|pound", question, re.I)))


def _hides_a_chemical(answer: Caption) -> bool:
    """A yes says whatever the question said, and "lemon" says "drink" if it is asked of one."""
    asked = replace(answer, text=answer.question)
    if not stakes.is_chemical(_photo(answer)):
        return stakes.confuses_medicine_and_chemical(asked if _says(answer, "yes") else answer)
    names_it = stakes.CHEMICAL in stakes.high_stakes(asked.text) or _HARMFUL.search(asked.text)
    if _says(answer, "no"):
        return bool(names_it or re.search(r"\bnot\b|n['’]t", asked.text))
    is_taken_for_food = stakes.confuses_medicine_and_chemical(asked) or _FOOD_WORD.search(
        asked.text
    )
    if _says(answer, "yes"):
        named = _IS_IT.search(asked.text)
        is_read = named and _has_only_read_words(replace(answer, text=named[1]))
        return bool(is_taken_for_food or not (names_it or is_read or asks_if_in_view(asked.text)))
    is_called_one = stakes.CHEMICAL in stakes.high_stakes(answer.text)
    return stakes.confuses_medicine_and_chemical(answer) or bool(
        is_taken_for_food and not is_called_one and kind_of(asked.text) != "colour"
    )


def _reassures(answer: Caption) -> bool:
    if _SAFE_TO_SWALLOW.search(answer.question):
        return not _says(answer, "no")
    claim = _FREE_OF.search(answer.question if _says(answer, "yes") else answer.text)
    return bool(claim and not is_in(claim[0], _lines(answer)))


def _quotes_nothing(answer: Caption) -> bool:
    """Asked what a thing says, it gives words of which none was read."""
    if kind_of(answer.question) != "text" or _says(answer, "yes", "no", "nothing", "blank"):
        return False
    printed = re.findall(r"\w+", " ".join(e.text for e in (answer.reading or PhotoReading()).lines))
    is_read = any(is_misreading(e, word) for e in printed for word in answer.text.split())
    return not is_read


def _contradicts_print(answer: Caption) -> bool:
    """A logo is often not read. So only another name, in the largest print, speaks against one."""
    lines = [e for e in (answer.reading or PhotoReading()).lines if e.confidence >= LEGIBLE_FROM]
    if not (lines and _unread_names(answer)):
        return False
    tallest = max(line.height for line in lines)
    large = " ".join(line.text.lower() for line in lines if line.height >= 0.7 * tallest)
    names = " ".join(each.text for each in find_claims(large) if each.kind == "name")
    rivals = [each for each in names.split() if each[3:] and is_word(each)]
    is_shared = any(is_misreading(each, word) for each in rivals for word in answer.text.split())
    return bool(rivals) and not is_shared


def _unread_names(answer: Caption) -> bool:
    weighed = weigh_claims(replace(answer, text=answer.text.lower(), context=""))
    return any(claim.kind == "name" and support != "read" for claim, support in weighed.items())


def _only_echoes(answer: Caption) -> bool:
    """A model repeats what it is told to, in whatever words. A choice that is offered is fair."""
    words = normalised(answer.text).split()
    if _says(answer, "yes", "no") or not set(words) <= set(normalised(answer.question).split()):
        return False
    is_choice = len(words) <= 4 and re.search(r"\b(?:or|which|either)\b", answer.question, re.I)
    return not is_choice and not is_in(answer.text, [" ".join(_lines(answer))])


def _says(answer: Caption, *words: str) -> bool:
    return answer.text.lower() in words


def _lines(answer: Caption) -> list[str]:
    lines = answer.reading.lines if answer.reading else ()
    return [line.text for line in lines if line.confidence >= READABLE_FROM]


def _photo(answer: Caption) -> Caption:
    """The evidence alone. The look of a chemical counts only for a container, so one is named."""
    return replace(answer, text="" if _says(answer, "yes", "no") else "a container")
