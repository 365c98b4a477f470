"""What a blind user hears, in layers: what the thing is, one warning, one piece of advice.

Speech is slow and cannot be skimmed, so the rest of the print is only offered.
"""

import re
from collections.abc import Sequence

from qacap.caption import Caption
from qacap.language.speech import spoken
from qacap.reading import READABLE_FROM, PhotoReading
from qacap.safety import label
from qacap.safety.flaws import advice, advice_on_cut_words, advice_on_plain, likely
from qacap.safety.rewording import as_sentence, shortened, without_preamble, without_setting
from qacap.safety.stakes import (
    CONTAINERS,
    MEDICINE,
    WARNINGS,
    high_stakes,
    is_medicine,
    topic_to_warn_of,
)
from qacap.safety.witnesses import supported_text

# Blind readers tend to explain a wrong caption away, so the doubt comes before it.
PROBABLY, UNSURE = "Probably ", "I may be wrong: "
_PROBABLY_FROM = 0.6

_CAPTION_WORDS, _PRINT_WORDS, _HEADING_WORDS = 16, 9, 14
# A flaw's chance times its harm, from which another photo is worth taking.
_WORTH_A_RETAKE = {"withhold": 0.3, "hedge": 0.5, "show": 0.7}
_PAGE = re.compile(
    r"\b(?:screen\w*|monitor|laptop|computer|tv|television|window|web ?\w+|page|paper|document|"
    r"letter|menu|receipt|ticket|form|instructions?|manual|coupon|newspaper|text)s?\b",
    re.I,
)
_PAGE_NAMES = {"page": "a page", "label": "a label of small print"}


def message_for(caption: Caption) -> str:
    """The message for a caption that has its verdict. A withheld caption has no part in it."""
    if colour := caption.plain_colour:
        return f"The photo is plain {colour}. {advice_on_plain(colour)}"
    reading = PhotoReading() if caption.reading is None else caption.reading
    said = "" if caption.verdict == "withhold" else _said(caption)
    kind = label.kind_of_page(reading)
    is_packaged = re.match(rf"(?:\w+ ){{1,5}}(?:{CONTAINERS})\b", said) and kind != "label"
    is_page = (
        bool(kind or _PAGE.search(said))
        and not is_packaged
        and _count_words(reading) > _HEADING_WORDS
    )
    doubt, missing = doubt_of(caption), None
    if is_pack := is_medicine(caption) and not (is_page and _PAGE.search(said)):
        phrases, missing = label.medicine_print(reading)
        is_page, missing = False, missing if phrases or high_stakes(said) else None
    elif is_page:
        phrases = list(filter(None, [label.heading_of(reading, _HEADING_WORDS)]))
    else:
        phrases = label.names_on(reading, said, _PRINT_WORDS if said else _HEADING_WORDS)

    if is_page and kind and not _names_the_page(said, kind):
        said, doubt = f"{_PAGE_NAMES.get(kind, f'a {kind}')}.", PROBABLY
    elif not said and is_pack and phrases:
        said, doubt = "a medicine.", PROBABLY
    elif said and (phrases or is_page):
        said = without_setting(said)
    opening = _with_doubt(said, doubt) or (None if phrases else _why_nothing(caption))
    answer = _joined(opening, _quoted(phrases, bool(said)), missing, _code(reading))
    cut = _cut_words(reading, answer, is_page) if is_page or caption.verdict != "show" else None
    # Once the print has been read, only a grave flaw is worth another photo.
    need = "withhold" if not (said or phrases) else "show" if phrases and not missing else None
    retake = advice(caption.flaws, _WORTH_A_RETAKE[need or caption.verdict or "show"])
    return _joined(
        answer,
        warning(topic_to_warn_of(caption, answer), answer),
        cut or retake or (None if said or phrases else "Try from further away."),
        _how_much(reading) if is_page else _what_is_left(reading, answer),
    )


def doubt_of(caption: Caption) -> str:
    """The words that go before a caption. A hedge has two grades."""
    if caption.verdict != "hedge":
        return ""
    is_likely = caption.is_calibrated and (caption.confidence or 0) >= _PROBABLY_FROM
    return PROBABLY if is_likely else UNSURE


def warning(topic: str | None, answer: str = "") -> str | None:
    """What has just been called a medicine is not called one again."""
    if topic is None:
        return None
    is_said = topic == MEDICINE and MEDICINE in answer.partition("“")[0]
    return _joined(None if is_said else WARNINGS[topic], "Check with a person.")


def _said(caption: Caption) -> str:
    text = without_preamble(supported_text(caption)[0])
    return as_sentence(spoken(shortened(text, _CAPTION_WORDS))) if text else ""


def _names_the_page(said: str, kind: str) -> bool:
    """A menu or a receipt is called that, even if the caption calls it a piece of paper."""
    if kind in ("menu", "receipt") and not re.search("recipe|ticket", said):
        return kind in said.lower()
    return bool(said)


def _with_doubt(said: str, doubt: str) -> str:
    if not (said and doubt):
        return said
    starts_with_a_name = re.match(r"\w+ [A-Z]|\w+[A-Z]|I\b", said) and not re.match(
        "An? |The ", said
    )
    return doubt + (said if starts_with_a_name else said[0].lower() + said[1:])


def _why_nothing(caption: Caption) -> str:
    if "unrecognisable" in likely(caption.flaws):
        return "I cannot make out anything."
    return "I am not sure what this is."


def _quoted(phrases: Sequence[label.Phrase], is_named: bool) -> str | None:
    if not phrases:
        return None
    *first, last = (f"“{each.text}”" for each in phrases)
    listed = f"{', '.join(first)} and {last}" if first else last
    return f"{'It' if is_named else 'Something that'} says {listed}."


def _code(reading: PhotoReading) -> str | None:
    """Any other content is a long number or a stranger's link, and is left to the reading."""
    if expiry := next((code.expiry for code in reading.codes if code.expiry), None):
        return f"Its code says that it expires {expiry}."
    if not reading.codes:
        return None
    return f"It has a {'QR code' if 'QR' in reading.codes[0].format else 'barcode'}."


def _cut_words(reading: PhotoReading, answer: str, is_page: bool) -> str | None:
    """Only if much of a page is lost, or a word of the largest print."""
    lines = [line for line in reading.lines if line.confidence >= READABLE_FROM and line.text[2:]]
    cut = [line for line in lines if line.cut_at and not label.is_covered(line.text, answer)]
    tallest = max((line.height for line in lines), default=0)
    is_lost = len(cut) >= len(lines) / 3 if is_page else any(e.height == tallest for e in cut)
    return advice_on_cut_words([side for line in cut for side in line.cut_at]) if is_lost else None


def _how_much(reading: PhotoReading) -> str:
    count = len(reading.lines) + len(reading.unread)
    amount = (
        f"about {5 * round(count / 5)} lines" if count > 12 else f"{count} line{'s' * (count > 1)}"
    )
    if len(label.legible_lines(reading)) < count / 3:
        return f"It has {amount} of text, mostly unclear."
    return f"I can read you {amount} of text."


def _what_is_left(reading: PhotoReading, answer: str) -> str | None:
    lines = [line for line in reading.lines if len(line.text) > 2 or line.text.isdigit()]
    left = [line for line in lines if not label.is_covered(spoken(line.text), answer)]
    if set(left) & set(label.legible_lines(reading)):
        return "There is more text."
    # One line that gives no text may be a pattern. Several are blurred, or in another alphabet.
    has_unread = len(reading.unread) > (0 if reading.lines else 1)
    return "Some text is unclear." if left or has_unread else None


def _count_words(reading: PhotoReading) -> int:
    return sum(len(re.findall(r"\w{3,}", line.text)) for line in reading.lines)


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))
