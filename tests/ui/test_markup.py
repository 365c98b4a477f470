import re
from dataclasses import replace

from PIL import Image
from selectolax.lexbor import LexborHTMLParser

from qacap import Caption, Word
from qacap.compare import CaptionComparison, Comparer, ModelCaption
from qacap.reading import Barcode, PhotoReading, TextLine
from qacap.safety.verdict import as_alt_text
from qacap.ui.pages.compare import sweep
from qacap.ui.shell.pictures import InlinePhoto
from qacap.ui.shell.templating import render


def panel(first, second):
    answers = (ModelCaption("mine", "", first), ModelCaption("dualnet", "", second))
    shown = {"picture": None, "distortion": None, "comparison": CaptionComparison("", answers)}
    return render("compare/view", name="clean", is_lead=True, **shown)


def test_differing_words_are_marked_and_a_caption_stays_text():
    plain = Caption("A bottle of <b>pills</b>", verdict="hedge")
    html = panel(plain, Caption("A bottle of salt.", 0.5, (Word("<i>", 0.25),)))
    assert re.findall("<mark>(.*?)</mark>", html) == ["&lt;b&gt;pills&lt;/b&gt;", "salt."]
    assert "<i>" not in html
    assert "not given" in html
    assert "All the text" not in html
    assert "Hedged by qacap" in html


def test_the_alt_text_page_shows_the_text_to_use_and_keeps_the_models_own_a_step_away():
    context = "Tibbles at the spring show"
    alone = Caption("A cat named Zorro on a sofa.", 0.9, reading=PhotoReading(), verdict="show")
    copy = Caption(f"{context}.", 0.9, context=context, verdict="show")
    sides = Comparer(["context"]).sides(context)
    answers = [ModelCaption("context", "", each) for each in (alone, copy)]
    comparison = CaptionComparison.of("", sides, dict(zip(sides, answers, strict=True)))
    picture = InlinePhoto.of(Image.new("RGB", (8, 8)))
    html = render("alt_text/view", picture=picture, comparison=comparison, context=context)
    page = LexborHTMLParser(html)
    large = [" ".join(each.text().split()) for each in page.css(".caption")]
    assert large == [as_alt_text(alone)] * 2
    assert "Zorro" not in large[0]
    assert [each.text() for each in page.css("details q")] == [alone.text, copy.text]


def test_the_whole_reading_is_one_step_away_and_stays_text():
    lines = (TextLine("<b>Aspirin</b>", 0.9), TextLine("75 mg", 0.9), TextLine("28", 1, 0, True))
    read = Caption("A box.", reading=PhotoReading(lines, (Barcode("QR", "https://a.invalid"),)))
    details = LexborHTMLParser(panel(read, read)).css_first("details.reading")
    assert details.css_first(".lines").text().split("\n\n") == [
        "<b>Aspirin</b>",
        "75 mg [numbers unclear]",
        "28",
        "QR code: https://a.invalid",
    ]
    assert not details.css("a")


def test_a_withheld_answer_is_not_told_and_its_guess_is_marked_as_such():
    told = Caption("red", 0.8, verdict="show", question="What colour?", is_calibrated=True)
    guess = replace(told, text="<pink>", confidence=0.2, words=(Word("<pink>", 0.3),), verdict=None)
    withheld = replace(told, text="unanswerable", confidence=0.6, verdict="withhold", guess=guess)
    page = LexborHTMLParser(panel(withheld, told))

    def texts(selector):
        return [" ".join(each.text().split()) for each in page.css(selector)]

    assert texts(".caption") == ["I can’t tell.", "red"]
    assert texts(".not-told") == ["Not told: its guess was <pink>, with confidence 20%."]
    assert texts(".confidence")[0] == "Chance that people cannot tell either: 60% Withheld"
    assert texts("[aria-label*='not told'] .word") == ["<pink> 30%"]


def test_a_sweep_gives_no_confidence_to_an_answer_that_is_withheld():
    told = ModelCaption("a", "hash", Caption("red", 0.8, question="What colour?"))
    withheld = ModelCaption("b", "hash", replace(told.caption, text="unanswerable"))
    ends = [CaptionComparison("view", (first, withheld)) for first in (told, withheld)]
    said = sweep.finding([sweep.SweepStep(None, each) for each in ends])
    assert "from “red” to “I can’t tell”; b cannot tell at either end." in said
