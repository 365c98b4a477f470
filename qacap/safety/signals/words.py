"""What is known of each word alone. Stored calibrations name these values, so none may change."""

import re
from math import log

from qacap.caption import Caption
from qacap.safety.signals.probability import bounded

GRAMMAR = re.compile(
    "a|an|the|of|in|on|at|to|with|and|is|are|by|for|from|next|its|his|her|their|it|that|there|"
    "has|while|as|some|near|into|up|down",
    re.IGNORECASE,
)


def measure_each(caption: Caption) -> list[dict[str, float]]:
    signals = []
    for at, word in enumerate(caption.words):
        probability = bounded(word.confidence)
        odds, grammar = (
            log(probability / (1 - probability)),
            float(bool(GRAMMAR.fullmatch(word.text))),
        )
        signals.append(
            {
                "word_odds": odds,
                "word_probability": probability,
                "grammar": grammar,
                "grammar_odds": grammar * odds,
                "article": float(word.text.lower() in ("a", "an")),
                "first": float(at == 0),
                "place": log(1 + at),
            }
        )
    return signals
