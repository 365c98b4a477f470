"""What each score is called in print."""

TITLES = {
    **{f"bleu{length}": f"BLEU-{length}" for length in range(1, 5)},
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr-D",
    "meteor": "METEOR",
    "spice": "SPICE",
    "raw_ece": "Raw word ECE, %",
    "ece": "Word ECE, %",
}
