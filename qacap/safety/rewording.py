"""Turning what a captioner wrote into a short sentence that reads well aloud."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt

from qacap.language.claims import DRUG, Claim

# Stands for the words that are left out, while the sentence is mended around them.
_GAP = "\0"
_ARTICLE = r"(?:an?|the|some|its|his|her|their)"
_PREPOSITION = (
    r"(?:of|in|on|at|by|for|from|with|to|near|under|behind|beside|over|above|against|inside|into|"
    r"about|containing)"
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
    rf"(?:with|and|of) (?:{_ARTICLE} )?(?:words?|numbers?|name|text|letters?|title|brand(?: name)?)"
    r"(?: of)?"
)
# Each rule is a pattern and its replacement. They are applied in this order.
_MENDS = [
    # Neighbouring gaps are one.
    (rf"{_GAP}(?:,? (?:(?:and|of|or|&|-) )?(?:the )?{_GAP})+", _GAP),
    # "a battleship, the battleship GAP, GAP" -> "a battleship"
    (rf"(?:, (?:{_ARTICLE} )?(?:(?!{_NOT_A_NOUN})\w+ ){{0,2}}{_GAP})+(?:,|(?=[.;!?]|$))", ""),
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
    # "a man in front of GAP" -> "a man", and "a sign says GAP here" -> "a sign"
    (
        rf"(?<=\w),? (?:(?:that|which|and) )?(?:(?:is|are) )?(?:in front of|on top of|next to|"
        rf"{_PREPOSITION}|says?|reads?|shows?|showing|displays?|displaying|is|are):? {_GAP}[^.!?]*",
        "",
    ),
    (_GAP, "something"),
]
# A model can loop, and a mend can leave one word twice: "a pack of tablets of tablets".
_REPEATED = re.compile(r"\b([a-z]{3,}(?: [a-z]+){0,3})(?:(?:,| of| and|, and)? \1\b)+", re.I)
# A listener knows that it is a photo.
_PREAMBLE = re.compile(
    r"^(?:(?:this|it|here) is |there is |i see |(?:in this (?:image|picture),? )?we can see )?"
    r"(?:(?:an?|the|this) (?:(?:close[ -]?up|blurry) )?(?:photo|picture|image|close[ -]?up|view) "
    r"(?:of|shows|showing) )?"
    r"(?:(?:an? (?:person|hand)|someone) (?:is )?holding (?:up )?"
    r"(?=an? (?:\w+ ){0,3}(?:bottle|jar|can|tin|box|pack|bag|carton|container)))?"
    r"(?=an? |the |some)",
    re.I,
)
_LACKS_ARTICLE = re.compile(
    r"^(?:bottle|jar|can|tin|tube|box|pack(?:et|age)?|bag|carton|container|computer|screen)\b", re.I
)
_SETTING = re.compile(
    r",? (?:(?:that|which) )?(?:(?:is|are) )?(?:(?:sitting|lying|laying|resting|placed|standing|"
    r"being held|held|sits|rests) )?(?:on top of|in front of|next to|on|in|against|by) "
    r"(?:an?|the|someone's|their|his|her) [^.]*| with an? (?:picture|photo|image) of [^.]*",
    re.I,
)
_DEVICES = {"iphone": "phone", "ipad": "tablet", "macbook": "laptop", "ipod": "music player"}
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
        if " ".join(words[claim.end : claim.end + 1]).islower():
            ending = ending.replace(".", "")  # it ended an abbreviation, such as "Bros."
        follows_of = " ".join(words[claim.start - 1 : claim.start]) == "of"
        said[claim.start : claim.end] = [opening + _GAP + ending]
        if follows_of and DRUG.search(claim.text) and ending:
            said[claim.start] = "medicine" + ending
        elif claim.is_amount and re.match(r"(?:bill|note)\b", "".join(words[claim.end :][:1])):
            said[claim.start + 1] = re.sub(r"^\w+", "banknote", said[claim.start + 1])
        elif not follows_of and (kind := _DEVICES.get(claim.text.lower())):
            said[claim.start] += f" {kind}" * (not ending)
    text = " ".join(said)
    for pattern, replacement in _MENDS:
        if _GAP in text:
            text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    text = re.sub(r",+(?=[.,;!?]|$)", "", text) if claims else text
    return _with_capitals(_REPEATED.sub(r"\1", text))


def without_preamble(text: str) -> str:
    """Without "This is a picture of", and with the article that "Bottle of water" lacks."""
    return _with_capitals(
        _LACKS_ARTICLE.sub(lambda m: f"a {m[0].lower()}", _PREAMBLE.sub("", text))
    )


def without_setting(text: str) -> str:
    """Without "sitting on a table", which matters less than the print that is told instead."""
    start = _SETTING.split(text)[0]
    return as_sentence(start) if len(start.split()) >= 2 and len(text) - len(start) < 50 else text


def _with_capitals(text: str) -> str:
    return re.sub(r"(?:^|(?<=\w{2}[.!?] ))[a-z](?![A-Z])", lambda m: m[0].upper(), text)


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
