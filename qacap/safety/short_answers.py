"""From whatever a system wrote to the few words that a person would answer with."""

import re
from dataclasses import replace

from qacap.caption import Caption
from qacap.language.claims import bare
from qacap.metrics.responses import CANNOT_TELL
from qacap.metrics.vqa import is_declined
from qacap.safety.questions import is_request
from qacap.safety.rewording import as_plain_text, shortened
from qacap.safety.witnesses import is_in

_MOST_WORDS = 16
_REFUSAL = re.compile(
    r"^\W*(?:unknown|unclear|unsure|uncertain|unsuitable\b.*|illegible|blurr(?:y|ed)|n/a|no idea|"
    r"(?:not sure|do ?n['’o]?t know|can['’]?t tell|not clear)\b.*)\W*$|"
    r"\bI['’ a]+m (?:sorry|afraid)|^sorry|"
    r"\bI (?:can ?not|can['’]?t|won['’]t|do ?n['’o]t see)|\bI['’ a]+m (?:not |un)able|"
    r"\bas an ai\b|\b(?:is|are)(?: not|n['’]t) (?:\w+ly )?(?:visible|specified|shown|legible|"
    r"readable|provided|clear)|^not (?:visible|shown|legible|readable)|\bis unclear|"
    r"(?:not enough|insufficient|no) (?:information|image)|does ?n['’o]t (?:show|provide|specify)",
    re.I,
)
_ENDS = r"(?=\W*$|[,.;:!]| - | (?:it|this|that|there|they|the|you|i)\b)"
_YES = re.compile(rf"(?:yes|yeah|yep|sure|correct|true|of course|absolutely){_ENDS}|it is$", re.I)
_NO = re.compile(rf"(?:no|nope|false){_ENDS}|it is ?n['’o]t$", re.I)
_OPENING = re.compile(
    r"(?:(?:the (?:\w+ )?answer is|answer:|I (?:think|believe)(?: that)?|probably|maybe) )?"
    r"(?:(?P<subject>(?:the|this|that|these|those|your|it|they)(?: [\w'’-]+){0,8}?)"
    r"(?: (?:is|are|says|reads|shows|displays|(?:appears?|seems?) to be|looks? like)|['’](?:s|re))"
    r":? (?!not\b)(?:an? (?:picture|photo|image) of )?)?(?:an? )?",
    re.I,
)
_ANY_SUBJECT = "the this that these those your it they of on in image photo picture text label"


def in_short(answer: Caption) -> Caption | None:
    """ "The band is gold." becomes "gold". None if the system declined, in whatever words."""
    text = " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", as_plain_text(answer.text)).split())
    # A screen can say "Windows cannot read the disk".
    is_printed = answer.reading and is_in(text, [" ".join(e.text for e in answer.reading.lines)])
    if is_declined(text) or (
        (CANNOT_TELL.search(text) or _REFUSAL.search(text)) and not is_printed
    ):
        return None
    text = re.split(r"(?<=[\w\"”)]{2}[.!?]) (?<![DM]r\. )(?<!St\. )", text)[0]
    opening = _OPENING.match(text)
    assert opening
    known = {*_ANY_SUBJECT.split(), *map(bare, answer.question.lower().split())}
    if not is_printed and set((opening["subject"] or "").lower().split()) <= known:
        text = text[opening.end() :] or text
    if word := "yes" if _YES.match(text) else "no" if _NO.match(text) else None:
        if is_request(answer.question):
            return None
        text = word
    # Quotation marks are qacap's own, for print that it has read.
    text = re.sub(r'["“”]', "", shortened(text, _MOST_WORDS)).strip(" ,;:!?").rstrip(".")
    words = tuple(each for each in answer.words if is_in(each.text, [text]))
    if not re.search(r"\w", text):
        return None
    if not is_printed:
        text = _respelt(text)
        words = tuple(replace(each, text=_respelt(each.text)) for each in words)
    return answer if text == answer.text else replace(answer, text=text, words=words)


def _respelt(text: str) -> str:
    """qacap and VizWiz's answers both write "grey", but training does not cure the base model."""
    return re.sub(r"\bgray\b", "grey", text)
