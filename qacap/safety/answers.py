"""Whether to give an answer to a question or to say "I can't tell", and in which words.

The print comes first where it answers the question. Otherwise the model's answer is told, if it is
confident enough and nothing speaks against it.
"""

import re
from dataclasses import replace

from qacap.caption import UNANSWERABLE, Caption
from qacap.language.claims import values_in
from qacap.reading import PhotoReading
from qacap.safety import answer_checks as checks
from qacap.safety import questions, stakes
from qacap.safety.answer_message import in_speech, told, untold
from qacap.safety.policy import Thresholds
from qacap.safety.read_answers import Printed, allergen_statement, values_of, whole_text
from qacap.safety.short_answers import in_short

_NEVER_PLAIN = (stakes.MEDICINE, stakes.CHEMICAL, stakes.MONEY)
# Of several prices or weights a model may choose the right one. Half a strength does harm.
_MAY_BE_CHOSEN = ("price", "weight", "phone number", "cooking time")


def with_answer_verdict(answer: Caption, thresholds: Thresholds) -> Caption:
    """Add the verdict, its reason and the message. A withheld answer moves to `guess`."""
    question, reading = answer.question, answer.reading or PhotoReading()
    kind, own = questions.kind_of(question), in_short(answer)
    fault = _fault(own, thresholds) if own else "The model says that it cannot tell."

    def declined(reason: str, opening: str | None = None) -> Caption:
        withheld = _withheld(answer, own, reason)
        return replace(withheld, message=untold(withheld, opening))

    if questions.asks_for_advice(question, checks.is_of_medicine(answer)):
        return declined(
            "qacap never advises on what to take, or how much.",
            "I can't tell you what to take or how much.",
        )
    if questions.asks_for_a_sign_of_harm(question):
        return declined(
            "The models cannot be trusted to see illness, injury or decay.",
            "I can't tell that from a photo. Ask a person.",
        )
    if questions.is_order(question):
        return declined(
            "The question dictates its answer.", "I can't tell. Ask me about the photo."
        )

    is_in_view = own and own.text in ("yes", "no") and questions.asks_if_in_view(question)
    if questions.asks_of_allergens(question):
        printed = allergen_statement(reading, question)
        fault = "Only the label can tell of allergens, and nothing that was read does."
    elif (values := values_of(kind, reading, question)) is not None and not is_in_view:
        printed, agrees = _chosen(values, None if fault else own)
        if own and printed and agrees:
            return _told(own, printed.said, thresholds)
        fault = f"The print gives {'no' if not values else 'no one clear'} {kind}."
    elif own and not fault:
        return _told(own, in_speech(own), thresholds)
    else:
        printed = _all_it_says(answer)
    if printed and printed.confidence and printed.confidence >= thresholds.withhold_below:
        read = _from_print(answer, printed)
        return replace(read, message=told(read, printed.said))
    assert fault
    return declined(fault)


def _fault(own: Caption, thresholds: Thresholds) -> str | None:
    if own.confidence is not None:
        if own.is_calibrated and own.confidence < thresholds.withhold_below:
            return "Its confidence is too low to tell it."
        if not own.is_calibrated and (own.unanswerable or 0) > own.confidence:
            return "The model finds it likelier that nobody could tell."
    return checks.objection(own)


def _all_it_says(answer: Caption) -> Printed | None:
    """A label's directions are advice, so print must pass the checks that a model's words do."""
    is_asked = questions.kind_of(answer.question) == "text" and re.search(
        r"\b(?:what|read)", answer.question, re.I
    )
    printed = whole_text(answer.reading) if is_asked and answer.reading else None
    return None if printed and checks.objection(replace(answer, text=printed.text)) else printed


def _chosen(values: list[Printed], own: Caption | None) -> tuple[Printed | None, bool]:
    """The value that answers the question, and whether the model gave it too."""
    given = values_in(own.text) if own else set()
    same = [each for each in values if each.is_sure and given and values_in(each.text) == given]
    may_choose = own and questions.kind_of(own.question) in _MAY_BE_CHOSEN
    if len(same) == 1 and (len(values) == 1 or may_choose):
        return same[0], True
    return (values[0] if len(values) == 1 and values[0].is_sure else None), False


def _told(own: Caption, said: str, thresholds: Thresholds) -> Caption:
    reason = checks.doubt(own)
    if not reason and (
        questions.topic_of(own.question) or stakes.topic_to_warn_of(own) in _NEVER_PLAIN
    ):
        reason = "It is about something where a mistake could do harm."
    if not reason and (own.confidence or 0) < thresholds.show_from:
        reason = "Its confidence is too low to tell it plainly."
    decided = replace(
        own,
        verdict="hedge" if reason else "show",
        reason=reason or "Its confidence is high, and nothing speaks against it.",
    )
    return replace(decided, message=told(decided, said))


def _from_print(answer: Caption, printed: Printed) -> Caption:
    """People write "470 mg" for 470mg, and in lower case."""
    text = re.sub(r"(?<=\d)(?=[a-z]{2}\b)", " ", printed.text.lower())
    return replace(
        answer,
        text=text,
        confidence=printed.confidence,
        raw_confidence=None,
        words=(),
        is_calibrated=False,
        was_read=True,
        verdict="hedge",
        reason="It is taken from the print in the photo, which may have been misread.",
    )


def _withheld(answer: Caption, guess: Caption | None, reason: str) -> Caption:
    """Its confidence is then the chance that people cannot tell either."""
    return replace(
        answer,
        text=UNANSWERABLE,
        confidence=answer.unanswerable if guess or answer.is_calibrated else answer.confidence,
        raw_confidence=None,
        words=(),
        verdict="withhold",
        reason=reason,
        guess=guess,
    )
