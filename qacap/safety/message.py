"""What a blind user hears, in layers: what the thing is, one warning, one piece of advice.

Speech is slow and cannot be skimmed, so the rest of the print is only offered.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from qacap.caption import Caption
from qacap.language.speech import spoken
from qacap.reading import READABLE_FROM, PhotoReading
from qacap.safety import label
from qacap.safety.flaws import (
    advice,
    advice_on_cut_words,
    advice_on_failure,
    advice_on_plain,
    advice_on_unread,
    likely,
)
from qacap.safety.rewording import as_sentence, shortened, without_preamble, without_setting
from qacap.safety.stakes import (
    CONTAINERS,
    MEDICINE,
    WARNINGS,
    high_stakes,
    is_medicine,
    topic_resembled,
    topic_to_warn_of,
)
from qacap.safety.witnesses import LIKELY_FROM, look_to_tell, looks_so, supported_text, things_seen

# Blind readers tend to explain a wrong caption away, so the doubt comes before it.
PROBABLY, UNSURE = "Probably ", "I may be wrong: "

_CAPTION_WORDS, _PRINT_WORDS, _HEADING_WORDS = 16, 10, 14
# A flaw's chance times its harm, from which another photo is worth taking.
_HARMFUL_FROM, _GRAVE_FROM = 0.5, 0.7
_PACKAGED = re.compile(rf"(?:\w+ ){{1,5}}(?:{CONTAINERS})\b")
_PAGE = re.compile(
    r"\b(?:screen\w*|monitor|laptop|computer|tv|television|window|web ?\w+|page|paper|document|"
    r"letter|menu|receipt|ticket|form|instructions?|manual|coupon|newspaper|text)s?\b",
    re.I,
)
_READ_FOR_ITS_WORDS = re.compile(
    r"(?:\w+ ){,7}screen\b|"
    r"(?:\w+ ){,2}(?:page|(?:piece|sheet) of (?:\w+ )?paper|document|letter|menu|receipt)\b",
    re.I,
)
_PAGE_NAMES = {"page": "a page", "label": "a label of small print"}


@dataclass(frozen=True)
class _Answer:
    """The first layer: what the thing is, and the print that is told of it."""

    said: str  # what is left of the caption
    doubt: str
    look: str
    phrases: Sequence[label.Phrase] = ()
    missing: str | None = None  # a sentence on what a medicine's print lacks
    is_page: bool = False

    @property
    def opening(self) -> str:
        has_more = self.phrases or self.is_page or self.look
        said = without_setting(self.said) if has_more else self.said
        return joined(_with_doubt(said, self.doubt), self.look and f"It looks like {self.look}.")


def message_for(caption: Caption) -> str:
    """The message for a caption that has its verdict. A withheld caption is never told in it."""
    if colour := caption.plain_colour:
        return f"The photo is plain {colour}. {advice_on_plain(colour)}"
    reading = PhotoReading() if caption.reading is None else caption.reading
    answer = _with_print(_named(caption), caption, reading)
    told = joined(answer.opening, _quoted(answer.phrases, bool(answer.opening)))
    told = joined(told or _why_nothing(caption), answer.missing, _code(reading))
    warned = warning(topic_to_warn_of(caption, told) or topic_resembled(caption), told)
    # Someone who photographs a screen wants its words, and it is no help to hear that it is one.
    is_for_reading = _READ_FOR_ITS_WORDS.match(answer.said or answer.look)
    if is_for_reading and caption.reading is not None and not label.legible_lines(reading):
        return joined(told, "I cannot read any text.", warned, advice_on_unread(caption.flaws))
    left = _how_much(reading) if answer.is_page else _what_is_left(reading, told)
    return joined(told, warned, _retake(answer, caption, reading, told), left)


def doubt_of(caption: Caption) -> str:
    """The words that go before a caption. A hedge has two grades."""
    if caption.verdict != "hedge":
        return ""
    is_likely = caption.is_calibrated and (caption.confidence or 0) >= LIKELY_FROM
    return PROBABLY if is_likely else UNSURE


def warning(topic: str | None, answer: str = "") -> str | None:
    """What has just been called a medicine is not called one again."""
    if topic is None:
        return None
    is_said = topic == MEDICINE and MEDICINE in answer.partition("“")[0]
    return joined(None if is_said else WARNINGS[topic], "Check with a person.")


def _named(caption: Caption) -> _Answer:
    said, doubt = "" if caption.verdict == "withhold" else _said(caption), doubt_of(caption)
    look = look_to_tell(caption, said)
    if look and doubt == UNSURE and caption.is_calibrated and not looks_so(caption, said):
        return _Answer("", "", look_to_tell(caption, ""))
    return _Answer(said, doubt, look)


def _with_print(answer: _Answer, caption: Caption, reading: PhotoReading) -> _Answer:
    said, look, kind = answer.said, answer.look, label.kind_of_page(reading)
    named, seen = joined(said, look), " ".join(things_seen(caption))
    is_packaged = _PACKAGED.match(said) or (seen and not _PAGE.search(seen))
    is_page = (
        bool(kind or _PAGE.search(named))
        and not (is_packaged and kind != "label")
        and _count_words(reading) > _HEADING_WORDS
    )
    if is_medicine(caption) and not (is_page and _PAGE.search(said)):
        phrases, missing = label.medicine_print(reading)
        if phrases and not said:
            return _Answer("a medicine.", PROBABLY, "", phrases, missing)
        return replace(
            answer, phrases=phrases, missing=missing if phrases or high_stakes(said) else None
        )
    if is_page:
        if kind and not _names_the_page(named, kind):
            answer = _Answer(f"{_PAGE_NAMES.get(kind, f'a {kind}')}.", PROBABLY, "")
        heading = label.heading_of(reading, _HEADING_WORDS)
        # A screen has one thing to say. On paper, only capitals mark a line as more than the rest.
        if not heading and (excerpt := label.excerpt_of(reading, _HEADING_WORDS)):
            is_title = kind == "page" and excerpt.text.isupper()
            heading = excerpt if is_title or "screen" in answer.opening else None
        return replace(answer, phrases=[heading] if heading else [], is_page=True)
    most_words = _PRINT_WORDS if named else _HEADING_WORDS
    phrases = label.names_on(reading, said, most_words, " ".join(caption.resembles))
    # Print is surer than a look, so beside a caption the look is told only if it says more.
    if said and label.is_covered(look, " ".join(each.text for each in phrases)):
        look = ""
    phrases = [each for each in phrases if not (look and label.is_covered(each.text, look))]
    return replace(answer, look=look, phrases=phrases)


def _retake(answer: _Answer, caption: Caption, reading: PhotoReading, told: str) -> str | None:
    is_wanting = answer.is_page or caption.verdict != "show"
    if is_wanting and (cut := _cut_words(reading, told, answer.is_page)):
        return cut
    # Once the print has been read, only a grave flaw is worth another photo.
    if answer.phrases and not answer.missing:
        return advice(caption.flaws, _GRAVE_FROM)
    if answer.opening or label.legible_lines(reading):
        return advice(caption.flaws, _GRAVE_FROM if caption.verdict == "show" else _HARMFUL_FROM)
    return advice_on_failure(caption.flaws)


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
    said = re.sub(r" (?:is|are)(?= \w+ing )", "", said, count=1) if doubt == PROBABLY else said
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


def joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))
