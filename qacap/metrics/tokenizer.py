"""Penn Treebank tokens, as pycocoevalcap gets them from Stanford's tokeniser (CoreNLP 3.4.1).

Text is cut into chunks at spaces. Within a chunk, the longest of the shapes below is the next
token. Oddities are kept on purpose, because published scores include them.
"""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain

from qacap.metrics.ptb_characters import LETTER_OR_DIGIT, MARK, SYMBOL

# Shapes are matched on a copy of the text in which one character stands for each class.
_ANY_LETTER, _ANY_DIGIT, _ANY_MARK, _UNKNOWN = "é", "\u0660", "\u0300", "\ufffd"
_LETTER = f"[A-Za-z{_ANY_LETTER}{_ANY_MARK}]"
_ALNUM = rf"[A-Za-z{_ANY_LETTER}{_ANY_MARK}\d]"
_UNMARKED = rf"[A-Za-z{_ANY_LETTER}\d]"
_WORD = rf"{_LETTER}{_ALNUM}*(?:[.!?]{_LETTER}{_ALNUM}*)*"
_APOSTROPHE = r"['\u2019]"
_ANY_APOSTROPHE = r"['`\u2018\u2019]"
_CLITIC = rf"{_APOSTROPHE}(?i:[msd]|re|ve|ll)"
_NOT = rf"[nN]{_ANY_APOSTROPHE}[tT]"
_PART = rf"(?:[dDoOlL]{_ANY_APOSTROPHE}{_UNMARKED})?{_UNMARKED}+"
_COMPOUND = rf"{_PART}(?:[-_\u058a\u2010\u2011]{_PART})*"
_DOTTED_COMPOUND = r"[A-Za-z0-9][A-Za-z0-9.,]*(?:-(?:[A-Za-z](?:\.[A-Za-z])+\.|[A-Za-z0-9]+))+"
_JOINED_CAPITALS = r"[A-Z]+(?:[+&][A-Z]+)+"
_SLASHED_PART = r"[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}"
_FILE_SUFFIXES = "bmp|docx?|exe|gif|html?|jpe?g|mov|mp3|pdf|png|ppt|txt|wav|xml|zip"
_URL_PATH = r"""[^\s"<>|()]+[^\s"<>|.!?(){},-]"""

# Both kinds keep their full stop. A closing one also parts from a lone letter after it: "etc. a".
_CLOSING_ABBREVIATIONS = (
    "(?i:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thu|thurs|fri"
    "|ala|ariz|calif|colo|conn|ct|dak|fla|ga|ind|kans?|ky|md|mich|minn|mo|mont|neb|nev|okla|penn"
    "|tenn|va|vt|wisc?|wyo|inc|cos?|corp|pp?t[ye]s?|ltd|plc|rt|bancorp|bhd|assn|univ|intl|sys"
    r"|tel|est|ext|sq|jr|sr|bros|ph\.d|ed\.d|blvd|rd|esq|etc|al|seq|bldg)"
    "|(?=[A-Z])(?i:az|ark|del|ill|la|mass|miss|ore|pa|tex|wash)"
)
_OPENING_ABBREVIATIONS = (
    "(?i:mrs?|ms|drs?|profs?|sens?|reps?|attys?|lt|col|gen|messrs|govs?|adm|rev|maj|sgt|cpl|pvt"
    "|capt|ste?|ave|pres|lieut|hon|brig|co?mdr|pfc|sfc|spc|supts?|det|mme|mlle|mt|ft|ph|dept|vs|alex"
    "|wm|jos|cie|cf|treas|invt|elec|natl|m(?-i:[ft])g)"
)
_BEFORE_NUMBER = r"(?i:ca|figs?|prop|nos?|art|pp|op)\."
_SENTENCE_OPENERS = (
    "(?=[A-Z])(?i:a|about|according|additionally|after|an|as|at|but|earlier|he|her|here|however"
    "|if|in|it|last|many|more|now|once|one|other|our|she|since|so|some|such|that|the|their|then"
    r"|there|these|they|this|we|what|when|while|yet|you|mr\.|ms\.)"
)

# A group marks the token in a shape that needs more text after it. A tie goes to the earlier shape.
_SHAPES = [
    re.compile(shape)
    for shape in [
        # Contractions split: "can not", "gon na", "it 's", "is n't".
        r"(?i:(can(?=not)|gon(?=na)|wan(?=na)|got(?=ta)|lem(?=me)|gim(?=me))(?:not|na|ta|me))",
        rf"({_WORD}){_CLITIC}",
        rf"([A-Za-z]*[A-MO-Za-mo-z]){_NOT}",
        rf"({_CLITIC})[^A-Za-z]",
        _NOT,
        # Words that keep an apostrophe.
        rf"{_APOSTROPHE}(?i:n{_APOSTROPHE}|n(?!\S)|em|[2-9]0s|till?|cause|\d\d(?!\S))",
        r"\u2019[nN]",
        rf"(?i:[ldj]|dunkin|somethin|ol){_APOSTROPHE}",
        rf"([yY]{_APOSTROPHE}){_LETTER}",
        r"(?i:('t)(?:is|was))",
        rf"[A-HJ-XZn]{_ANY_APOSTROPHE}{_LETTER}{{2,}}",
        rf"{_LETTER}+[aeiouyAEIOUY]{_ANY_APOSTROPHE}[aeiouA-Z]{_LETTER}*",
        r"(?i:cont'd\.?|nor'easter|c'mon|e'er|s'mores|ev'ry|li'l|nat'l)",
        # Words and compounds.
        _WORD,
        _COMPOUND,
        _DOTTED_COMPOUND,
        _JOINED_CAPITALS,
        rf"{_SLASHED_PART}(?:\\?/{_SLASHED_PART}){{1,2}}",
        r"(?i:c\+\+|[cf]#)",
        # Words that keep a full stop.
        rf"((?:{_CLOSING_ABBREVIATIONS})\.).{{2}}",
        rf"{_OPENING_ABBREVIATIONS}\.",
        rf"([A-Za-z])\.\s+{_SENTENCE_OPENERS}\s",
        r"[A-Za-z](?:\.[A-Za-z])*\.",
        rf"({_BEFORE_NUMBER})\s?\d",
        *(rf"({word}\.)[,;:]" for word in [_WORD, _COMPOUND, _DOTTED_COMPOUND, _JOINED_CAPITALS]),
        # Numbers, dates, fractions and telephone numbers.
        r"[-+]?(?:\d*(?:[.:,\u066b\u066c]\d+)+|\d+)",
        r"[\u207a\u207b\u208a\u208b]?(?:[\u2070\u00b9\u00b2\u00b3\u2074-\u2079]+|[\u2080-\u2089]+)",
        r"\d{1,2}[-/]\d{1,2}[-/]\d{2,4}",
        r"(?:\d{1,4}[- ])?\d{1,4}[/\u2044]\d{1,4}",
        r"(?:\(\d{2,3}\) ?|\+{0,2}(?:\d{2,4}[- ])?\d{2,4}[- ])\d{3,4}[- ]?\d{3,5}",
        r"[A-Z]*\$",
        # Addresses, handles and markup.
        rf"(?i:https?)://{_URL_PATH}",
        rf"""(?i:www)\.(?:[^\s"<>|.!?(){{}},]+\.)+[a-zA-Z]{{2,4}}(?:/{_URL_PATH})?""",
        rf"""(?:[^\s"`'|!(){{}}$,-_]+\.)+(?i:com|net|org|edu)(?:/{_URL_PATH})?""",
        r"""[a-zA-Z\d][^\s"<>|(){}]*@(?:[^\s"<>|(){}.]+\.)*[^\s"<>|(){}.]+""",
        rf"@[a-zA-Z_][a-zA-Z_0-9]*|#{_LETTER}+",
        rf"({_ALNUM}+(?:\.{_ALNUM}+)*\.(?i:{_FILE_SUFFIXES}))[\s.?!,]",
        r"</?[A-Za-z][\w:.-]*/?>",
        # Smileys and runs of marks.
        r"([<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]])[^A-Za-z\d]",
        r"[?!]+|\.{3,}|-+|\*+|_+|#+|@+|<<|>>|''|[`\u2018\u2019\u201c\u201d«»]{2}",
        r"\S",
    ]
]

# A space ends a chunk unless a shape may reach across it.
_CHUNK = re.compile(
    rf"\S+(?:(?<=[\d).])(?:(?<!\.) (?=\d)|(?<=\.)\s(?=\d)"
    rf"|(?<=\b[A-Za-z]\.)\s+(?={_SENTENCE_OPENERS}(?!\S)))\S+)*"
)
_MAY_REACH_ACROSS = re.compile(r"[\d).]\s+\S")
# VizWiz has Windows-1252 punctuation that was read as Latin-1, such as \x92 for an apostrophe.
_REPAIRED = str.maketrans("\x80\x91\x92\x93\x94", "€\u2018\u2019\u201c\u201d", "\N{SOFT HYPHEN}")
_ENTITY = re.compile(r"&(?:amp|apos|quot|lt|gt|nbsp|[mn]dash);")
_QUOTES = str.maketrans(
    {"\u2018": "`", "\u2019": "'", "\u201c": "``", "\u201d": "''", "«": "``", "»": "''"}
)
# pycocoevalcap means to drop brackets, but it looks for their names in upper case, so they stay.
_RESPELLED = str.maketrans({" ": "\N{NO-BREAK SPACE}", "(": "-lrb-", ")": "-rrb-"})
_SYMBOLS = {
    "[": "-lsb-",
    "]": "-rsb-",
    "{": "-lcb-",
    "}": "-rcb-",
    "£": "#",
    "€": "$",
    "¤": "$",
    "₠": "$",
    "¢": "cents",
    "¼": "1/4",
    "½": "1/2",
    "¾": "3/4",
    "⅓": "1/3",
    "⅔": "2/3",
}
_PUNCTUATION = re.compile(r"""[.?!,:;"'`\x00-\x1f\x7f]|''|``|-{1,4}|\.{3,}""")
# Thai and Lao, Tibetan, Myanmar, Khmer, Japanese kana, and Chinese characters.
_UNSPACED = r"[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
_RUN = re.compile(f"{_UNSPACED}{{2,}}")
_SPACE_BETWEEN = re.compile(rf"{_UNSPACED}\s+{_UNSPACED}")
# Thai puts spaces between clauses, and hardly a word is this long.
_CLAUSE = re.compile(f"{_UNSPACED}{{20}}")
# A few foreign signs in English captions move no score.
_LEAST_SHARE = 0.01


def tokenize(text: str) -> list[str]:
    """Split a caption into tokens, in lower case and without punctuation."""
    # Stanford's tokeniser would tell an accented letter from the same letter and a separate accent.
    text = unicodedata.normalize("NFC", text)
    chunks = _CHUNK.findall(text) if _MAY_REACH_ACROSS.search(text) else text.split()
    return list(chain.from_iterable(map(_split_chunk, chunks)))


@cache
def is_deleted(character: str) -> bool:
    """Whether the tokeniser does not know a character, as with emoji and some scripts' vowels."""
    classes = (LETTER_OR_DIGIT, MARK, SYMBOL)
    return not (character.isascii() or any(each.match(character) for each in classes))


@lru_cache(maxsize=2**16)
def _split_chunk(chunk: str) -> tuple[str, ...]:
    # Of the shapes, only the first can part a run of plain letters.
    if chunk.isascii() and chunk.isalpha() and not _SHAPES[0].match(chunk):
        return (chunk.lower(),)
    chunk = _ENTITY.sub(lambda entity: html.unescape(entity[0]), chunk).translate(_REPAIRED)
    # Some shapes look two characters past their token.
    text = "".join(map(_stand_in, chunk)) + "  "
    tokens = []
    position = 0
    while position < len(chunk):
        if text[position].isspace():
            position += 1
            continue
        matches = filter(None, (shape.match(text, position) for shape in _SHAPES))
        longest = max(matches, key=re.Match.end)
        start, position = longest.span(longest.lastindex or 0)
        token = chunk[start:position]
        if len(token) > 1 or token in _SYMBOLS or not is_deleted(token):
            tokens.append(_spell(token))
    return tuple(token for token in tokens if not _PUNCTUATION.fullmatch(token))


@cache
def _stand_in(character: str) -> str:
    if LETTER_OR_DIGIT.match(character):
        return _ANY_DIGIT if character.isdecimal() else _ANY_LETTER
    if MARK.match(character):
        return _ANY_MARK
    return _UNKNOWN if character.isdecimal() and not character.isascii() else character


def _spell(token: str) -> str:
    if re.fullmatch(rf"{_CLITIC}|{_NOT}|\W+", token):
        token = token.translate(_QUOTES)
    return _SYMBOLS.get(token, token).lower().translate(_RESPELLED)


def script_warnings(captions: Sequence[str]) -> Iterator[str]:
    """Yield a warning for each way in which these captions' script makes their scores unsound."""
    foreign = [caption for caption in captions if not caption.isascii()]
    least = max(1, _LEAST_SHARE * len(captions))
    if (count := sum(map(_lacks_spaces, foreign))) >= least:
        yield (
            f"{count:,} of {len(captions):,} captions are in a script with no spaces between "
            "words, such as Chinese, Japanese or Thai. A whole phrase then counts as one word, "
            "and the scores mean little. Put spaces between the words of the references and the "
            "predictions first."
        )
    scripts = Counter(filter(None, map(_script_with_deletions, foreign)))
    if scripts.total() >= least:
        yield (
            f"{scripts.total():,} of {len(captions):,} captions have letters or vowel signs "
            f"({scripts.most_common(1)[0][0]}) that the tokeniser deletes, as pycocoevalcap's "
            "does. Their words are cut into pieces, so the scores are not reliable."
        )


def _lacks_spaces(caption: str) -> bool:
    is_unsplit = _RUN.search(caption) and not _SPACE_BETWEEN.search(caption)
    return bool(is_unsplit or _CLAUSE.search(caption))


def _script_with_deletions(caption: str) -> str | None:
    for character in unicodedata.normalize("NFC", caption):
        if is_deleted(character) and unicodedata.category(character)[0] in "LM":
            script = unicodedata.name(character, "unknown").partition(" ")[0].title()
            # These marks only choose how an emoji is drawn.
            if script not in ("Variation", "Combining"):
                return script
    return None
