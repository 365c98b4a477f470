import pytest

from qacap.alt.web_page import WebPage


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.html", '<img src="a.jpg" alt="IMG_0412.jpg">', '<img src="a.jpg" alt="New">'),
        (
            "a.html",
            "<img title='alt=x' ALT = Image2 src=a>",
            "<img title='alt=x' alt=\"New\" src=a>",
        ),
        ("a.md", "![alt text](a.jpg) ![DSC_01][b]\n\n[b]: b", "![New](a.jpg) ![New][b]\n\n[b]: b"),
        ("a.html", '<img src=a alt="Photo of a cat"><img src=a alt="">', None),
        ("a.md", "![image] and ![image][]\n\n[image]: a.jpg", None),
    ],
)
def test_a_files_name_or_a_filler_is_no_alt_text_and_is_replaced(tmp_path, name, before, after):
    (tmp_path / name).write_bytes(before.encode())
    page = WebPage(tmp_path / name)
    assert page.with_alt_text(dict.fromkeys(page.pictures, "New")).decode() == (after or before)
