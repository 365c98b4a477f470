"""What a blind user hears in reply to a question: the answer, one warning, one piece of advice."""

import re
from dataclasses import replace

from qacap.caption import Caption
from qacap.language.speech import spoken
from qacap.reading import READABLE_FROM, PhotoReading
from qacap.safety import label, stakes
from qacap.safety.flaws import advice, advice_on_cut_words, advice_on_plain
from qacap.safety.message import PROBABLY, UNSURE, doubt_of, joined, warning
from qacap.safety.questions import (
    asks_of_a_label,
    asks_of_allergens,
    container_in,
    kind_of,
    topic_of,
)
from qacap.safety.read_answers import MARKED, is_like_a_display, values_of

# A flaw's chance times its harm, from which it is the likely cause, and from which it may be.
_GRAVE_FROM, _SLIGHT_FROM = 0.55, 0.3
_ON_ANOTHER_SIDE = (
    *("expiry date", "amount", "strength", "cooking time"),
    *("weight", "phone number", "price"),
)
_READ_IT = "I can read you the text."
# A keyboard or a price tag has a large number too, among more print than this.
_MOST_LINES_ON_A_DISPLAY = 5


def in_speech(answer: Caption) -> str:
    """A code is to be typed, so it is spelt out, with the capitals of the print."""
    if not _is_code(answer.text, answer.question):
        return spoken(answer.text)
    printed = " ".join(line.text for line in (answer.reading or PhotoReading()).lines)
    found = re.search(rf"\b{re.escape(answer.text)}\b", printed, re.I)
    return ", ".join(map(" ".join, (found[0] if found else answer.text).split()))


def told(answer: Caption, said: str) -> str:
    doubt = doubt_of(answer)
    if answer.was_read:
        doubt = PROBABLY if answer.confidence == MARKED else UNSURE
    if _is_code(said, answer.question):
        doubt = doubt or "It reads "  # so that its first letter keeps its case
    elif doubt == PROBABLY and said == "no":
        said = "not"
    elif doubt and said[1:].islower() and not re.search(r"\d", said):
        said = said[0].lower() + said[1:]
    sentence = f"{doubt}{said}."
    return joined(sentence[0].upper() + sentence[1:], _warning(answer, said))


def untold(answer: Caption, opening: str | None = None) -> str:
    """The model's guess has no part in it. With an `opening`, no other photo would help."""
    answer = replace(answer, guess=None)
    if opening:
        return joined(opening, _warning(answer, ""))
    (why, retake), warned = _why_and_retake(answer), _warning(answer, "")
    return joined("I can't tell.", why, retake, warned or (None if retake else "Ask a person."))


def _is_code(text: str, question: str) -> bool:
    return kind_of(question) == "code" and text.lower() not in ("yes", "no")


def _warning(answer: Caption, said: str) -> str | None:
    found = stakes.topic_to_warn_of(answer, said)
    topic = found if found == stakes.CHEMICAL else topic_of(answer.question) or found
    topic = topic or stakes.topic_resembled(answer)
    if not topic and said and kind_of(answer.question) == "expiry date":
        topic = stakes.A_DATE
    return warning(topic, said)


def _why_and_retake(answer: Caption) -> tuple[str | None, str | None]:
    if colour := answer.plain_colour:
        return f"The photo is plain {colour}.", advice_on_plain(colour)
    question, reading = answer.question, answer.reading or PhotoReading()
    kind, is_legible = kind_of(question), bool(label.legible_lines(reading))
    values = values_of(kind, reading, question)
    largest = max(reading.lines, key=lambda line: line.height, default=None)
    is_brief = len(reading.lines) <= _MOST_LINES_ON_A_DISPLAY
    has_display = is_brief and largest and is_like_a_display(largest, reading)
    if (kind == "reading" and reading.lines) or (kind in ("text", "weight") and has_display):
        return "I often misread the digits on a display.", None
    if values and all(each.is_sure for each in values):
        return f"The print gives no one clear {kind}.", _READ_IT
    if values:
        cut = advice_on_cut_words([side for each in values for side in each.line.cut_at])
        return (None, cut) if cut else ("The digits are unclear.", "Move closer and hold still.")
    grave = advice(answer.flaws, _GRAVE_FROM)
    if is_legible and not grave and (kind in _ON_ANOTHER_SIDE or asks_of_allergens(question)):
        turn = _turn(question)
        # "I can find no nuts" would be heard as "there are none".
        if asks_of_allergens(question):
            return None, _READ_IT if re.search("(?i)ingredients|contain", reading.text) else turn
        return f"I cannot find the {kind}.", turn
    lines = [line for line in reading.lines if line.confidence >= READABLE_FROM and line.text[2:]]
    if kind in ("text", None) and len(label.legible_lines(reading)) >= max(2, len(lines) / 2):
        return "It says too much for a short answer." if kind and lines[3:] else None, _READ_IT
    tallest = max((line.height for line in lines), default=0)
    large = (line for line in lines if line.height >= 0.8 * tallest)
    cut = advice_on_cut_words([side for line in large for side in line.cut_at])
    if retake := grave or (kind != "colour" and cut) or advice(answer.flaws, _SLIGHT_FROM):
        return None, retake
    if kind == "colour":
        return "I am not sure of the colour.", "Try in daylight."
    if kind in (None, "code") and is_legible:
        return None, _READ_IT
    if kind is None and asks_of_a_label(question):
        return "I can read no label.", _turn(question)
    if kind in (None, "count"):
        return "I am not sure enough.", "Try from further away."
    if reading.lines or reading.unread:
        return "The print is unclear.", "Move closer and hold still."
    return "I can find no print.", "Try another side, or move the phone back."


def _turn(question: str) -> str:
    thing = container_in(question)
    return f"Turn {f'the {thing}' if thing else 'it'} round."
