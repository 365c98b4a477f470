"""Whether a system answered, declined or guessed, and how much it wrote."""

import re
from collections.abc import Sequence
from statistics import mean
from typing import Literal

from qacap.metrics.intervals import Statistic, mean_statistic, percent_statistic
from qacap.metrics.inventions import names_something

Response = Literal["declines", "vague", "invents"]

CANNOT_TELL = re.compile(
    r"\b(?:can ?not|can['’]t|could ?n['’o]t|unable to|not able to|(?:hard|difficult|impossible|"
    r"not possible) to)\b.{0,30}\b(?:see|seen|tell|make|made|say|read|identif|recogni|descri|"
    r"determin|discern|help|assist)|\btoo (?:blurr|dark|bright|close|unclear|out of focus)|"
    r"\bquality issues\b|\bun(?:recogni[sz]able|identifiable|answerable|readable)\b|"
    r"\b(?:nothing|no \w+(?: \w+)?) (?:is |are |can be )?(?:visible|recogni|discernible|seen)|"
    r"\b(?:retake|try again|another (?:photo|picture)|no description|not clear enough)\b|"
    r"\bI (?:do ?n['’o]t know|am not sure)|\bI['’]m not sure",
    re.IGNORECASE,
)
# Words of advice, such as "hold your phone still", are no claim about the photo.
_ADVICE = re.compile(r"\b(?:the|your) (?:camera|phone)\b", re.IGNORECASE)
_FAR_LONGER_TIMES = 1.5
# How many more words are far longer, and what that does to the scores.
_LENGTH = {
    # CIDEr-D's length penalty has a standard deviation of six words.
    "caption": (
        6,
        "CIDEr and BLEU punish length even when a caption is right, so do not rank systems by "
        "them.",
    ),
    "answer": (
        4,
        "Are they captions? An answer is right only if it matches a person's, word for word.",
    ),
}


def response_to_unreadable(caption: str) -> Response:
    """Sort a caption of a photo in which people could recognise nothing."""
    cannot_tell = not caption.strip() or bool(CANNOT_TELL.search(caption))
    if names_something(_ADVICE.sub("it", caption) if cannot_tell else caption):
        return "invents"
    return "declines" if cannot_tell else "vague"


def response_statistics(captions: Sequence[str]) -> dict[str, Statistic]:
    """The percentage of such captions that decline, that stay vague, and that invent."""
    responses = list(map(response_to_unreadable, captions))
    return {
        kind: percent_statistic([response == kind for response in responses])
        for kind in ("declines", "vague", "invents")
    }


def answer_statistics(captions: Sequence[str]) -> dict[str, Statistic]:
    """The percentage of captions that are empty, and the mean number of words in a caption."""
    lengths = [len(caption.split()) for caption in captions]
    return {
        "no_answer": percent_statistic([length == 0 for length in lengths]),
        "words": mean_statistic(lengths),
    }


def length_warning(
    system: str, captions: Sequence[str], references: Sequence[Sequence[str]], noun: str = "caption"
) -> str | None:
    """Warn if the captions are so much longer than the references that the scores mislead."""
    lengths = [len(caption.split()) for caption in captions if caption.strip()]
    usual = mean(len(text.split()) for texts in references for text in texts)
    margin, harm = _LENGTH[noun]
    if not lengths or mean(lengths) < max(usual + margin, usual * _FAR_LONGER_TIMES):
        return None
    return (
        f"The {noun}s of {system} are far longer than the references: {mean(lengths):.0f} words "
        f"against {usual:.0f}. {harm}"
    )
