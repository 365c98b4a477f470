import pytest

from qacap import Caption, Captioner
from qacap.alt.suggestions import suggest
from qacap.alt.web_page import WebPage
from qacap.caption import caption_as_json
from qacap.engine import Engine, System

CAPTION = "Tibbles at the spring show in Leeds"


class Scripted(Captioner):
    """Says one thing when it is given context, and another when it is not."""

    reads_context = True

    def __init__(self, in_context, alone):
        self.in_context, self.alone = in_context, alone

    def describe(self, photo):
        return Caption(self.alone)

    def describe_in_context(self, photo, context):
        return Caption(self.in_context) if context else self.describe(photo)


@pytest.mark.parametrize(
    ("in_context", "alone", "alt"),
    [
        ("Tibbles, a tabby cat, looks up.", "A cat.", "Tibbles, a tabby cat, looks up."),
        (f"{CAPTION}.", "A cat.", "A cat."),
        ("Tibbles at a show in Leeds", "A cat.", "A cat."),
        (CAPTION, "Cat at the spring show", "Cat at the spring show"),
        (CAPTION, CAPTION, None),
    ],
)
def test_alt_text_never_repeats_the_pictures_caption(tmp_path, photos, in_context, alone, alt):
    photos["Cat"].save(tmp_path / "cat.jpg")
    (tmp_path / "a.html").write_text(f"<figure><img src=cat.jpg><figcaption>{CAPTION}")
    page = WebPage(tmp_path / "a.html")
    (suggestion,) = suggest(page, tmp_path, lambda: Engine([Scripted(in_context, alone)]))
    assert suggestion.alt == (alt and f"May be wrong: {alt}")
    assert alt or "already says" in suggestion.why_withheld


def test_the_message_of_a_copy_describes_the_picture_and_its_text_stays_the_models(photos):
    told = System(Scripted(CAPTION, "A tabby cat.")).caption(photos["Cat"], CAPTION)
    assert (told.text, "tabby cat" in told.message, "Leeds" in told.message) == (
        CAPTION,
        True,
        False,
    )
    assert "only repeated it" in told.notice
    assert caption_as_json(told)["stand_in"]["text"] == "A tabby cat."
