import base64
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from qacap import QacapError
from qacap.alt.page import Page
from qacap.alt.sources import open_picture

HTML = """\N{BYTE ORDER MARK}<!DOCTYPE html>\r
<title>Pets <img src=title.jpg></title><h1>Our pets</h1>\r
<p>We have had <b>cat</b>s for years.</p>\r
<!-- <img src=comment.jpg> --><script>let tag = '<img src="script.jpg">'</script>\r
<figure><a href=x><IMG\r
  SRC=cat.jpg></a><figcaption>Tibbles &amp; <i>her</i> bowl</figcaption></figure>\r
<img src=named.jpg alt="A dog"><img src=rule.png alt=""><img src=bare.png alt>\r
<img src=spacer.png role=presentation><div aria-hidden=true><img src=hidden.png></div>\r
<p title="<img src=attribute.jpg>"></p><h2>Caf\u00e9</h2>\r
<div class="wp-caption"><img data-src="lazy.jpg" src="blank.gif"/>\r
<p class="wp-caption-text">Espresso in Rome</p></div><h2>Other</h2><img srcset="a.jpg 1x, b.jpg 2x">
"""
MARKDOWN = """# Trip

`![](code.jpg)` and \\![](escaped.jpg) are no pictures.

    ![](indented.jpg)

![A lake](lake.jpg) [![ ](boat.jpg "The ferry")](big.jpg)

> ![][hill]
> *Ben Nevis in May*

| Photo |
| --- |
| <img src="cell.jpg"> ![](my%20cell.jpg) |

[hill]: <a hill.jpg>
"""


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return Page(tmp_path / name)


def test_only_real_html_pictures_with_no_alt_are_found_each_with_its_own_context(tmp_path):
    page = read(tmp_path, "page.HTML", HTML)
    assert [(each.line, each.source, each.context) for each in page.pictures] == [
        (5, "cat.jpg", "Tibbles & her bowl. We have had cats for years. Our pets."),
        (10, "lazy.jpg", "Espresso in Rome. Café."),
        (11, "a.jpg", "Other."),
    ]
    copy = page.with_alt_text({page.pictures[0]: 'A "cat"'})
    assert copy == HTML.replace("<IMG", '<IMG alt="A &quot;cat&quot;"').encode()


def test_markdown_pictures_are_found_in_links_quotes_and_tables_but_not_in_code(tmp_path):
    page = read(tmp_path, "page.md", MARKDOWN)
    boat, hill, *_ = page.pictures
    sources = ["boat.jpg", "a%20hill.jpg", "cell.jpg", "my%20cell.jpg"]
    assert [each.source for each in page.pictures] == sources
    assert boat.context.startswith("The ferry.")
    assert (hill.line, hill.context) == (9, "Ben Nevis in May. Trip.")
    assert page.with_alt_text({hill: "A hill"}) == MARKDOWN.replace("![][", "![A hill][").encode()


@given(st.text("ab \"'<>&;#[]()\\`*_|{}!é🐈", min_size=1).map(lambda text: f"x{text}x"))
def test_any_alt_text_comes_back_from_the_copy_as_text(tmp_path_factory, text):
    for name, source in (("page.html", HTML), ("page.md", MARKDOWN)):
        page = read(tmp_path_factory.getbasetemp(), name, source)
        copy = page.with_alt_text(dict.fromkeys(page.pictures, text)).decode()
        rendered = copy if name == "page.html" else MarkdownIt().enable("table").render(copy)
        alts = [each.attributes.get("alt") or "" for each in LexborHTMLParser(rendered).css("img")]
        assert [each.strip() for each in alts].count(" ".join(text.split())) == len(page.pictures)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.html", "<p>Café".encode("cp1252"), "not UTF-8"),
        ("a.html", "<img>".encode("utf-16"), "not UTF-8"),
        ("a.html", b"<div>" * 600, "nested more than 512"),
        ("a.html", b"<b>" * 100_001, "100,000 tags"),
        ("a.md", b"![](a.jpg)\n" * 1001, "1,000 pictures"),
        ("a.docx", b"", "must end in"),
    ],
    ids=range(6),
)
def test_a_page_that_cannot_be_read_is_refused_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(QacapError, match=cause):
        Page(tmp_path / name)


def test_an_address_is_read_as_a_browser_reads_it_but_never_fetched(tmp_path, photos, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    (tmp_path / "img").mkdir()
    photos["Cat"].resize((9, 7)).save(file := tmp_path / "img" / "my cat.png")
    page = tmp_path / "posts" / "a.html"
    page.parent.mkdir()
    embedded = "data:image/png;base64," + base64.b64encode(file.read_bytes()).decode()
    for address in ("../img/my%20cat.png?v=2#top", "/img/my cat.png", "..\\img\\my cat.png"):
        assert open_picture(address, page, tmp_path).size == (9, 7)
    for address in (embedded, file.as_uri(), "my cat.png"):
        assert open_picture(address, page, tmp_path, base="/img/").size == (9, 7)
    for address in ("https://host.invalid/a.png", "//host.invalid/a.png", "\\\\host.invalid\\a"):
        with pytest.raises(QacapError, match="fetches nothing"):
            open_picture(address, page, tmp_path)
    with pytest.raises(QacapError, match="fetches nothing"):
        open_picture("a.png", page, tmp_path, base="https://host.invalid/")
