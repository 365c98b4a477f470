import shutil

import pytest


@pytest.fixture
def captions():
    """Each image's references, and a prediction for each."""
    references = [
        [
            "A brown dog runs across the wet grass.",
            "The dog is running on a lawn.",
            "A puppy plays outside.",
        ],
        ["A can of Dr. Pepper (12 oz.) on the table.", "Someone's hand holds a can of soda."],
        ["A jug with 1 1/2 cups of milk in it."],
        ["A blurry photo of a keyboard on the table.", "Black keys, out of focus.", "..."],
    ]
    predictions = [
        "A dog runs across the the the lawn.",
        "A hand holds a can of Dr. Pepper.",
        "A jug with 1 1/2 cups of milk in it.",
        "Zebras, zebras!",
    ]
    return references, predictions


@pytest.fixture
def _java():
    if not shutil.which("java"):
        pytest.skip("needs Java")
