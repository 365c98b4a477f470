import re

from qacap import Caption, Word
from qacap.compare import CaptionComparison, ModelCaption
from qacap.ui.shell.templating import render


def test_differing_words_are_marked_and_a_caption_stays_text():
    plain = Caption("A bottle of <b>pills</b>")
    worded = Caption("A bottle of salt.", 0.5, (Word("<i>", 0.25),))
    comparison = CaptionComparison(
        "", (ModelCaption("mine", "", plain), ModelCaption("dualnet", "", worded))
    )
    html = render("compare/view", name="clean", chosen=True, picture=None, comparison=comparison)
    assert re.findall("<mark>(.*?)</mark>", html) == ["&lt;b&gt;pills&lt;/b&gt;", "salt."]
    assert "<i>" not in html
    assert "not given" in html
