"""What each score is called in print."""

_OF_ANSWERS = {
    "accuracy": "Accuracy",
    "answered": "Answered, %",
    "wrong": "Wrong, % of answers",
    "answers_unanswerable": "Answered where people could not, %",
    "numbers": "Numbers given",
    "invented_numbers": "Invented, % of numbers",
}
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
    **_OF_ANSWERS,
    **{f"told_{name}": f"Through qacap’s rules: {title}" for name, title in _OF_ANSWERS.items()},
    "above_declining": "Accuracy above always declining",
    **{f"coverage_at_{risk}": f"Coverage at {risk}% risk" for risk in (10, 20)},
    "answer_ece": "Answer ECE, %",
    "auroc": "AUROC, %",
}


def peoples_inventions(objects: float, names: float) -> str:
    """The sentence that goes under a system's rates of invention."""
    return (
        f"By the same rules, {objects:.0f}% of the references invent an object and "
        f"{names:.0f}% a name."
    )
