import base64
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from qacap import QacapError
from qacap.alt.addresses import find_picture, find_root
from qacap.alt.web_page import WebPage
from qacap.photos.opening import open_photo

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
    return WebPage(tmp_path / name)


def test_only_real_html_pictures_with_no_alt_are_found_each_with_its_own_context(tmp_path):
    page = read(tmp_path, "page.HTML", HTML)
    assert [(each.line, each.source, each.context) for each in page.pictures] == [
        (5, "cat.jpg", "Tibbles & her bowl. We have had cats for years. Our pets."),
        (10, "lazy.jpg", "Espresso in Rome. Café."),
        (11, "b.jpg", "Other."),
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
        ("a.html", b"<div>" * 99_000, "nested more than 512"),
        ("a.html", b"<p>" * 40_000 + b"<span><div></span>" * 19_000, "nested more than 512"),
        ("a.md", b"|a" * 50_001, "50,000 table cells"),
        ("a.md", b"![](" * 20_001, "20,000 links"),
        ("a.md", b"*a* " * 100_001, "200,000 lines and Markdown marks"),
        ("a.html", b"<div>" * 600, "nested more than 512"),
        ("a.html", b"<b>" * 100_001, "100,000 tags"),
        ("a.md", b"![](a.jpg)\n" * 1001, "1,000 pictures"),
        ("a.docx", b"", "must end in"),
    ],
    ids=range(9),
)
def test_a_page_that_cannot_be_read_is_refused_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(QacapError, match=cause):
        WebPage(tmp_path / name)


def test_an_address_is_read_as_a_browser_reads_it_but_never_fetched(tmp_path, photos, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    (tmp_path / "img").mkdir()
    photos["Cat"].resize((9, 7)).save(file := tmp_path / "img" / "my cat.png")
    page = tmp_path / "posts" / "a.html"
    page.parent.mkdir()
    embedded = "data:image/png;base64," + base64.b64encode(file.read_bytes()).decode()
    for address in ("../img/my%20cat.png?v=2#top", "/img/my cat.png", "..\\img\\my cat.png"):
        assert open_photo(find_picture(address, page, tmp_path)).size == (9, 7)
    for address in (embedded, file.as_uri(), "my cat.png"):
        assert open_photo(find_picture(address, page, tmp_path, base="/img/")).size == (9, 7)
    for address in (
        "{{ site.baseurl }}/img/my cat.png",
        "{{site.url}}{{site.baseurl}}/img/my%20cat.png",
        "{{ '/img/my cat.png' | relative_url }}",
        '{{ site.baseurl }}{{ "img/my cat.png" | relURL }}',
    ):
        assert open_photo(find_picture(address, page, tmp_path)).size == (9, 7)
    for address in ("https://host.invalid/a.png", "//host.invalid/a.png", "\\\\host.invalid\\a"):
        with pytest.raises(QacapError, match="fetches nothing"):
            find_picture(address, page, tmp_path)
    with pytest.raises(QacapError, match="fetches nothing"):
        find_picture("a.png", page, tmp_path, base="https://host.invalid/")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_the_copy_keeps_the_pages_encoding(tmp_path, encoding):
    (tmp_path / "a.md").write_bytes("Café\r\n\r\n![](a.jpg)".encode(encoding))
    page = WebPage(tmp_path / "a.md")
    assert page.pictures[0].context == "Café."
    copy = page.with_alt_text({page.pictures[0]: "Thé"})
    assert copy == "Café\r\n\r\n![Thé](a.jpg)".encode(encoding)


def test_a_long_old_page_with_unclosed_tags_is_not_taken_for_a_deep_one(tmp_path):
    page = read(tmp_path, "a.html", "<table>" + "<tr><td><font>x" * 6000 + "<img src=a.jpg>")
    assert [each.source for each in page.pictures] == ["a.jpg"]


@pytest.mark.parametrize(
    "markup",
    [
        '<img src="loading.gif" data-lazy-src="real.jpg">',
        '<img src="tiny.jpg" data-lazy="true" data-original="real.jpg">',
        '<img src="tiny.jpg" data-srcset="small.jpg 320w,real.jpg 1024w">',
        '<img src="data:image/gif;base64,R0lGOD" srcset="small.jpg, real.jpg 2x">',
        '<img src="img/ajax-loader.gif" data-placeholder="blank.png" data-cfsrc="real.jpg">',
        '<picture><source data-srcset="real.jpg"><img src="placeholder-300x200.png"></picture>',
        '<img src="real.jpg" data-src="https://host.invalid/2024/real.jpg?w=9">',
        '<img src="real.jpg" data-hover="other.jpg" srcset="other.jpg 2x">',
    ],
)
def test_a_placeholder_is_never_taken_for_the_picture(tmp_path, markup):
    assert [each.source for each in read(tmp_path, "a.html", markup).pictures] == ["real.jpg"]


def test_an_embedded_picture_is_not_taken_for_a_placeholder(tmp_path):
    embedded = "data:image/png;base64," + "A" * 4000
    page = read(tmp_path, "a.html", f'<img src="{embedded}" data-filename="cat.png">')
    assert page.pictures[0].source == embedded


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("loading.gif", "named like a placeholder"),
        ("loading-dock.png", "does not exist"),
        ("dot.png", "only a dot"),
        ("{{ page.image }}", "filled in by a template"),
        ("logo.svg?v=2", "in SVG"),
    ],
)
def test_what_is_not_described_has_its_reason(tmp_path, photos, address, cause):
    photos["Cat"].resize((32, 32)).save(tmp_path / "loading.gif")
    photos["Cat"].resize((1, 1)).save(tmp_path / "dot.png")
    with pytest.raises(QacapError, match=cause):
        find_picture(address, tmp_path / "a.html", tmp_path)


@pytest.mark.parametrize("front_matter", ["---\nlayout: post\n---", "+++\nlayout = 'post'\n+++"])
def test_a_blog_posts_pictures_are_found_and_its_syntax_is_not_context(tmp_path, front_matter):
    text = f"""{front_matter}
{{% raw %}}Two cats.{{: .lead}}

![]({{{{ '/a.jpg' | relative_url }}}})
![Named](My dog.png)
![](Screen Shot (1).png "Tibbles")
![](b.jpg =200x)
<img src="{{% link c.jpg %}}">
"""
    page = read(tmp_path, "post.md", text)
    assert [(each.line, each.source, each.context) for each in page.pictures] == [
        (6, "{{ '/a.jpg' | relative_url }}", "Two cats."),
        (8, "Screen Shot (1).png", "Tibbles. Two cats."),
        (9, "b.jpg", "Two cats."),
        (10, "{% link c.jpg %}", "Two cats."),
    ]
    assert page.with_alt_text({page.pictures[1]: "A"}) == text.replace("[](S", "[A](S").encode()


def test_a_rule_at_the_top_is_not_front_matter(tmp_path):
    assert len(read(tmp_path, "a.md", "---\n![](a.jpg)\n\n---\n").pictures) == 1


def test_a_jekyll_sites_top_folder_is_found(tmp_path):
    assert find_root(tmp_path / "_posts" / "a.md") == tmp_path / "_posts"
    (tmp_path / "_config.yml").touch()
    assert find_root(tmp_path / "_posts" / "a.md") == tmp_path.resolve()


@pytest.mark.parametrize(
    ("markup", "reason"),
    [
        ("<svg><image href=a.jpg /></svg>", "in SVG"),
        ("<input type=image src=a.jpg>", "a button"),
        ("<video poster=a.jpg></video>", "poster"),
        ("<canvas></canvas>", "A script draws it"),
        ("""<div style="background-image: url('a.jpg')"></div>""", "a background"),
        ("<section data-bg=a.jpg></section>", "a background"),
        ("<amp-img src=a.jpg></amp-img>", "<amp-img> element"),
        ("<object data=a.svg></object>", "<object> element"),
        ("<span role=img></span>", "no name"),
        ("<template><img src=a.jpg></template>", "<template>"),
        ('{% include figure.html src="a.jpg" %}', "generator's own tag"),
        ('{{< figure src="a.jpg" >}}', "generator's own tag"),
        ("![[a.jpg]]", "generator's own tag"),
        ("![[a.jpg|300]]", "generator's own tag"),
        ("![[a.jpg|300x200]]", "generator's own tag"),
        ("```{figure} a.jpg\n```", "generator's own tag"),
        ("![][undefined]", "does not draw"),
        ("![](a.jpg", "does not draw"),
        ("<div>![](a.jpg)</div>", "does not draw"),
        ("| a |\n| - |\n| b | ![](a.jpg) |", "does not draw"),
    ],
)
def test_any_other_picture_is_named_as_skipped(tmp_path, markup, reason):
    (picture,) = read(tmp_path, "a.md", f"Some text.\n\n{markup}\n").pictures
    assert picture.line == 3 + markup.count("\n|")
    assert reason in picture.why_skipped


def test_named_pictures_and_examples_of_code_are_not_listed(tmp_path):
    text = """<svg><title>A map</title></svg><svg aria-hidden=true></svg><input type=text>
<video src=a.mp4></video><amp-img src=a.jpg alt="A cat"></amp-img><script src=a.js></script>

{{< figure src="a.jpg" alt="A cat" >}} ![[a.jpg|A cat]] `![[a.jpg]]` <!-- ![](a.jpg) -->

```
![](My cat.jpg) {% include figure.html src="a.jpg" %} <svg></svg>
```
"""
    assert read(tmp_path, "a.md", text).pictures == []


MKDOCS = """!!! note "Our cat"

    ![](note.jpg)

        ![](code.jpg)

    ??? tip
        ![](folded.jpg)

=== "Linux"
    Text
    ![](tab.jpg)
=== "Windows"

    - ![](listed.jpg)

    ```
    ![](fenced.jpg)
    ```

Term
:   Its meaning.

    ![](defined.jpg)

````
!!! note

    ![](example.jpg)
````
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("indent", ["    ", "\t"])
def test_pictures_in_the_indented_body_of_a_note_or_a_tab(tmp_path, ending, indent):
    page = read(tmp_path, "a.md", MKDOCS.replace("    ", indent).replace("\n", ending))
    names = ["note", "folded", "tab", "listed", "defined"]
    assert [(p.source, p.why_skipped) for p in page.pictures] == [(f"{n}.jpg", None) for n in names]
    assert f"{indent}![A cat](note.jpg)".encode() in page.with_alt_text({page.pictures[0]: "A cat"})


@pytest.mark.parametrize(
    ("charset", "text"), [("windows-1251", "Наш кот"), ("Shift_JIS", "うちの猫")]
)
def test_a_page_is_read_and_written_in_the_charset_that_it_declares(
    tmp_path, caplog, charset, text
):
    saved = f'<meta charset="{charset}"><img src=a.jpg><p>{text}'.encode(charset)
    (tmp_path / "a.html").write_bytes(saved)
    page = WebPage(tmp_path / "a.html")
    assert (page.pictures[0].context, page.with_alt_text({}), caplog.text) == (
        f"{text}.",
        saved,
        "",
    )
