"""Turning what a captioner wrote into a short sentence that reads well aloud."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt

from qacap.language.claims import DRUG, Claim

# Stands for the words that are left out, while the sentence is mended around them.
_GAP = "\0"
_ARTICLE = r"(?:an?|the|some|its|his|her|their)"
_PREPOSITION = (
    r"(?:of|in|on|at|by|for|from|with|to|near|under|behind|beside|over|above|against|inside|into)"
)
_NOT_A_NOUN = (
    rf"(?:{_PREPOSITION}|{_ARTICLE}|and|or|but|that|which|while|as|is|are|was|has|have|next|here|"
    r"sits?|lies|rests?|stands?|runs?|plays?|holds?|looks?|walks?|speaks?|poses?|smiles?|"
    r"(?!building|dressing|painting|clothing|packaging|seasoning|drawing)\w{2,}ing|"
    rf"\w{{3,}}ed(?= {_PREPOSITION}\b| next|[.,;]|$)|says?|reads?|shows?|displays?|features?|"
    r"written|shown|held)\b"
)
_INTRODUCTION = (
    r"(?:that|which|and) (?:says?|reads?)|saying|(?:(?<=label )|(?<=sign ))reading|"
    r"(?:(?:that|which) is )?(?:labell?ed|marked|named|called|titled|dated|priced)(?: as| at)?|"
    rf"(?:with|and) {_ARTICLE} (?:words?|numbers?|name|text|letters?|title|brand(?: name)?)"
)
# Each rule is a pattern and its replacement. They are applied in this order.
_MENDS = [
    # Neighbouring gaps are one.
    (rf"{_GAP}(?:,? (?:(?:and|of|or|&|-) )?(?:the )?{_GAP})+", _GAP),
    # "a suit with the name GAP on the arm" -> "a suit with writing on the arm"
    (
        rf"\bwith the (?:words?|name|text) {_GAP}(?: written| printed)?"
        r"(?= (?!on it\b|written|printed)\w)",
        "with writing",
    ),
    # "a bottle with a label that says GAP on it" -> "a bottle with a label"
    (
        rf",? (?:(?:{_INTRODUCTION}):?,? )+"
        rf"{_GAP}(?: (?:written|printed))?(?: on it)?(?= {_NOT_A_NOUN}|[.,;!?]|$)",
        "",
    ),
    (rf"\b(?:number|year|author) {_GAP}|{_GAP} brand\b", _GAP),
    # "a GAP bottle" -> "a bottle"
    (rf"\b(a)n? {_GAP}(?:['’]s)? (?!{_NOT_A_NOUN})(?=[aeiou])", r"\1n "),
    (rf"\b(a)n? {_GAP}(?:['’]s)? (?!{_NOT_A_NOUN})(?=\w)", r"\1 "),
    (rf"{_GAP}(?:['’]s)? (?!{_NOT_A_NOUN})(?=\w)", ""),
    # "a cup and a GAP" -> "a cup", and "a can of GAP" -> "a can"
    (rf",? (?:and|or) (?:{_ARTICLE} )?{_GAP}(?=[.,;!?]|$| {_PREPOSITION}\b)", ""),
    (
        rf"(?<!front)(?<!top)(?<!side)(?<!out)(?<!full)(?<! is)(?<! are) (?:of|in|by|for|from) "
        rf"(?:{_ARTICLE} )?{_GAP}",
        "",
    ),
    (rf",? ?\({_GAP}\)|, {_GAP}(?=[.,;!?]|$)", ""),
    # "a red GAP is parked" -> "something is parked"
    (
        rf"\b{_ARTICLE} (?:(?:red|white|black|blue|green|yellow|brown|large|small|old) )*{_GAP}",
        _GAP,
    ),
    # "a packet GAP on a table" -> "a packet on a table"
    (rf"\b(?!{_NOT_A_NOUN})(\w+) {_GAP}", r"\1"),
    (rf"{_GAP}(?= (?:in|with) (?:his|her)\b|,? (?:wearing|smiling|speaking)\b)", "someone"),
    (_GAP, "something"),
    (r",+(?=[.,;!?]|$)", ""),
]
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def as_plain_text(written: str) -> str:
    """Without any Markdown. Each heading, paragraph and item of a list becomes a sentence."""
    blocks = []
    for block in _MARKDOWN.parse(written.replace(_GAP, "")):
        parts = block.children or [block]
        text = "".join(" " if part.type.endswith("break") else part.content for part in parts)
        if text.strip():
            blocks.append(" ".join(text.split()))
    return " ".join(map(as_sentence, blocks)) if len(blocks) > 1 else "".join(blocks)


def as_sentence(text: str) -> str:
    return text if re.search(r"[.!?:][\"'”’)]?$", text) else f"{text}."


def leave_out(words: Sequence[str], claims: Sequence[Claim]) -> str:
    """The sentence without these names and numbers, mended so that no gap is heard."""
    said = list(words)
    for claim in sorted(claims, key=lambda each: -each.start):
        opening = "(" * words[claim.start].startswith("(")
        last = re.split(r"[\w%]", words[claim.end - 1])[-1]
        ending = re.sub(r"[^.,;:!?)]", "", last)
        follows_of = " ".join(words[claim.start - 1 : claim.start]) == "of"
        said[claim.start : claim.end] = [opening + _GAP + ending]
        if follows_of and DRUG.search(claim.text) and ending:
            said[claim.start] = "medicine" + ending
    text = " ".join(said)
    for pattern, replacement in _MENDS if claims else ():
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    return re.sub(r"(?:^|(?<=\w{2}[.!?] ))[a-z]", lambda m: m[0].upper(), text) if claims else text


def shortened(text: str, most_words: int) -> str:
    """Its first sentences or, if even one is too long, that one up to the end of a phrase."""
    if len(words := text.split()) <= most_words:
        return text
    # One word too many, so that a boundary just after the last word is seen.
    start = " ".join(words[: most_words + 1])
    for boundary in (r"(?<=[.!?]) ", r"[,;:] ", r" (?:and|while|which|that|next|with|in|on|at) "):
        ends = [each.start() for each in re.finditer(boundary, start)]
        if ends and len(start[: ends[-1]].split()) >= 3:
            return as_sentence(start[: ends[-1]])
    return as_sentence(" ".join(words[:most_words]))
