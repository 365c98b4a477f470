"""Whether to show, hedge or withhold a caption, and what its user then hears."""

from dataclasses import replace

from qacap.caption import Caption, Verdict
from qacap.language.claims import Claim
from qacap.reading import PhotoReading
from qacap.safety.flaws import advice, advice_on_cut_words, advice_on_plain, likely
from qacap.safety.label import has_unclear_amount, label_words, legible_lines
from qacap.safety.policy import Thresholds
from qacap.safety.rewording import as_plain_text, as_sentence, leave_out, shortened
from qacap.safety.stakes import confuses_medicine_and_chemical, topics_to_warn_of
from qacap.safety.witnesses import weigh_claims

_ANY_ADVICE = "Try again from a little further away, or ask a person."
# A message is heard, not skimmed. These keep it to about 50 words.
_MOST_WORDS, _SHORT_CAPTION_WORDS = 50, 12
_FEWEST_LABEL_WORDS, _MOST_LABEL_WORDS = 12, 18
# One line of print lower than this share of the photo is a detail of a scene, and is told last.
_PROMINENT_FROM = 0.06


def with_verdict(caption: Caption, thresholds: Thresholds) -> Caption:
    """Add the verdict on a caption, and the message that its user hears."""
    decided = replace(caption, verdict=_decide(caption, thresholds))
    has_label = caption.reading and legible_lines(caption.reading)
    tell = _message_with_label if has_label else _message
    return replace(decided, message=tell(decided, thresholds))


def as_alt_text(caption: Caption) -> str | None:
    """For a page's reader, who cannot retake the photo. None if it is withheld."""
    if caption.verdict == "withhold":
        return None
    text = _supported_text(caption)
    if caption.verdict == "show":
        return text
    has_amount = any(claim.is_amount for claim in _agreed(caption))
    label = _label(caption, _FEWEST_LABEL_WORDS) if has_amount else None
    return _joined("May be wrong:", text, label, _warning(caption))


def meaning(caption: Caption) -> str:
    """A caption's confidence in one plain sentence."""
    if caption.confidence is None or not caption.is_calibrated:
        return "This model is not calibrated, so its score is not a chance of being right."
    return f"{_in_ten(caption.confidence).capitalize()} captions with this score are right."


def _decide(caption: Caption, thresholds: Thresholds) -> Verdict:
    chance = caption.confidence if caption.is_calibrated else None
    if "unrecognisable" in likely(caption.flaws) or not as_plain_text(caption.text):
        return "withhold"
    if confuses_medicine_and_chemical(caption):
        return "withhold"
    if chance is not None and chance < thresholds.withhold_below:
        return "withhold"
    if chance is None or chance < thresholds.show_from:
        return "hedge"
    is_whole = _supported_text(caption) == as_plain_text(caption.text)
    return "show" if is_whole and not _warning(replace(caption, verdict="show")) else "hedge"


def _message(caption: Caption, thresholds: Thresholds) -> str:
    retake, code = advice(caption.flaws), _code(caption)
    if colour := caption.plain_colour:
        return _joined(f"The photo is plain {colour}.", advice_on_plain(colour))
    if caption.verdict == "withhold":
        why = "I am too unsure to describe this photo."
        if "unrecognisable" in likely(caption.flaws):
            why = "I cannot make out anything in this photo."
        return _joined(why, code, _warning(caption), retake or _ANY_ADVICE)
    if caption.verdict == "show":
        text = shortened(_supported_text(caption), _MOST_WORDS - 10)
        return _joined(as_sentence(text), code) if code else text

    # Blind readers tend to explain a wrong caption away, so the chance of error comes first.
    if caption.confidence is None or not caption.is_calibrated:
        doubt = "This may well be wrong."
    elif caption.confidence < thresholds.show_from:
        doubt = f"This may be wrong: {_in_ten(1 - caption.confidence)} such descriptions are."
    else:
        doubt = "The details may be wrong."
    rest = _joined(code, _warning(caption), retake)
    room = _MOST_WORDS - len(f"{doubt} My best guess: {rest}".split())
    text = shortened(_supported_text(caption), max(room, _SHORT_CAPTION_WORDS))
    return _joined(doubt, "My best guess:", as_sentence(text) if rest else text, rest)


def _message_with_label(caption: Caption, thresholds: Thresholds) -> str:
    """The verdict is on the caption alone. The print is told even when the caption is withheld."""
    reading = caption.reading or PhotoReading()
    lines = legible_lines(reading)
    if len(lines) == 1 and lines[0].height < _PROMINENT_FROM and caption.verdict != "withhold":
        return _joined(
            as_sentence(_message(caption, thresholds)), _label(caption, _FEWEST_LABEL_WORDS)
        )

    guess = None
    if caption.verdict != "withhold":
        guess = as_sentence(shortened(_supported_text(caption), _SHORT_CAPTION_WORDS))
    if caption.verdict == "hedge":
        guess = f"My best guess, which may be wrong: {guess}"
    unclear = "Some numbers are unclear." if has_unclear_amount(reading) else None
    tallest = max(line.height for line in lines)
    retake = advice_on_cut_words(
        [s for each in lines if each.height > tallest / 2 for s in each.cut_at]
    )
    if unclear:
        # qacap has turned the photo and brightened it for itself, so those need no retake.
        retake = retake or advice(caption.flaws, but_not=("rotation", "framing"))
    rest = _joined(unclear, _code(caption), guess, _warning(caption), retake)
    room = _MOST_WORDS - len(f"The label seems to say: {rest}".split())
    return _joined(_label(caption, min(max(room, _FEWEST_LABEL_WORDS), _MOST_LABEL_WORDS)), rest)


def _supported_text(caption: Caption) -> str:
    """A dose, price or date that was read is left out too, and told as the label's instead."""
    plain = replace(caption, text=as_plain_text(caption.text))
    unsaid = [
        claim
        for claim, support in weigh_claims(plain).items()
        if support in ("contradicted", "unsupported") or (support == "read" and claim.is_amount)
    ]
    return leave_out(plain.text.split(), unsaid)


def _agreed(caption: Caption) -> list[Claim]:
    return [claim for claim, support in weigh_claims(caption).items() if support == "read"]


def _label(caption: Caption, most_words: int) -> str | None:
    agreed = [claim.text for claim in _agreed(caption)]
    words = caption.reading and label_words(caption.reading, most_words, agreed)
    return f"The label seems to say: “{words}”." if words else None


def _code(caption: Caption) -> str | None:
    """Its content is in the reading. Aloud it is a long number, or a stranger's link."""
    if not (caption.reading and caption.reading.codes):
        return None
    return f"It has a {'QR code' if 'QR' in caption.reading.codes[0].format else 'barcode'}."


def _warning(caption: Caption) -> str | None:
    if not (topics := topics_to_warn_of(caption)):
        return None
    listed = " and ".join(filter(None, [", ".join(topics[:-1]), topics[-1]]))
    return f"This may involve {listed}. Check with a person before you rely on it."


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def _in_ten(chance: float) -> str:
    tenths = round(10 * chance)
    return {0: "fewer than 1 in 10", 10: "more than 9 in 10"}.get(tenths, f"about {tenths} in 10")
