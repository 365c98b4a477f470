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


@pytest.mark.parametrize(
    "caption",
    [
        "\u0645\u06cc\u200c\u0631\u0648\u062f.",  # Persian, with a non-joiner
        "\u0d05\u0d35\u0d28\u0d4d\u200d.",  # Malayalam, whose last letter needs its joiner
        "A family \U0001f468\u200d\U0001f469\u200d\U0001f467.",
        "A flag \U0001f3f4\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f.",
        "\u05e1\u05e4\u05e8 c++\u200e \u05d9\u05e9\u05df.",  # Hebrew, with a direction mark
        "ძაღლი.",
        "猫ですか\N{FULLWIDTH QUESTION MARK}",
    ],
)
def test_other_scripts_and_emoji_are_kept_whole(caption):
    assert blind(caption) == caption


@pytest.mark.parametrize("caption", ["一只猫。", "एक कुत्ता।"])
def test_a_script_keeps_its_own_full_stop(caption):
    assert blind(caption) == blind(caption[:-1]) == blind(f"{caption[:-1]}.") == caption


def test_invisible_marks_in_english_cannot_give_a_system_away():
    assert blind("\x1b[32mA dog\x1b[0m\x00") == blind("A\u200d d\u00adog\u200e\ufeff") == "A dog."
