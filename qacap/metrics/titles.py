"""What each score is called in print."""

TITLES = {
    **{f"bleu{length}": f"BLEU-{length}" for length in range(1, 5)},
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr-D",
    "meteor": "METEOR",
    "spice": "SPICE",
    "invented_objects": "Invented objects, %",
    "invented_mentions": "Invented mentions, %",
    "invented_names": "Invented names, %",
    "photo_match": "Photo match",
    "no_answer": "No answer, %",
    "words": "Words",
    "withheld": "Withheld by qacap, %",
    "declines": "Declines, %",
    "vague": "Vague, %",
    "invents": "Invents, %",
    "raw_ece": "Raw word ECE, %",
    "ece": "Word ECE, %",
}
