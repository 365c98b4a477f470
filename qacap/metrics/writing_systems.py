"""Warnings for scripts in which the tokeniser's tokens are not words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from qacap.metrics.tokenizer import is_deleted

# Thai and Lao, Tibetan, Myanmar, Khmer, Japanese kana, and Chinese characters.
_UNSPACED = r"[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
_RUN = re.compile(f"{_UNSPACED}{{2,}}")
_SPACE_BETWEEN = re.compile(rf"{_UNSPACED}\s+{_UNSPACED}")
# Thai puts spaces between clauses, and hardly a word is this long.
_CLAUSE = re.compile(f"{_UNSPACED}{{20}}")
# A few foreign signs in English captions move no score.
_LEAST_SHARE = 0.01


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
