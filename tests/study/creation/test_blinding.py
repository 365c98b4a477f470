import pytest

from qacap.study.creation.blinding import blind


@pytest.mark.parametrize(
    "caption",
    [
        "a dog 's bowl , on a mat .",
        "A DOG'S BOWL, ON A MAT",
        '  "A dog’s bowl,\n on a  Mat."',
        "**A dog's bowl**, on a `mat`!",
        "- A dog's\u00a0bowl,\u200b on a mat...</s>",
    ],
)
def test_each_systems_habits_look_the_same(caption):
    assert blind(caption) == "A dog's bowl, on a mat."


@pytest.mark.parametrize(
    "caption", ["Take .5 mg or 2.5 mg.", "2*3*4 cm at -5 degrees.", "A <b> tag. Is it my_own_file?"]
)
def test_what_a_caption_says_is_kept(caption):
    assert blind(caption) == caption
