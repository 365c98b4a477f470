from pathlib import Path

import pytest
from click.testing import CliRunner

from qacap.cli import main
from qacap.settings import InvalidSettingError
from qacap.study.design import StudySettings
from qacap.study.protocol import Question


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"raters_per_item": 5000}, "raters per item must be at most 1,000"),
        ({"raters_per_item": "many"}, "raters per item must be a whole number"),
        ({"raters_per_item": 2.5}, "raters per item must be a whole number"),
        ({"lease_minutes": 0}, "lease minutes must be more than 0"),
        ({"severity": "nan"}, "severity must be a number"),
        ({"seed": -1, "severity": 2}, "seed must be at least 0; severity must be at most 1"),
    ],
)
def test_a_form_or_a_command_is_told_in_plain_words(values, message):
    with pytest.raises(InvalidSettingError) as refusal:
        StudySettings.parse(values, "Not created")
    assert str(refusal.value) == f"Not created: {message}."
    assert refusal.value.setting == next(iter(values))


def test_a_file_is_told_by_its_own_keys():
    values = {"kind": "scale", "text": " ", "asked_of": 3, "options": [{"value": 1}], "choices": 1}
    with pytest.raises(InvalidSettingError) as refusal:
        Question.parse(values, Path("own.toml"))
    assert str(refusal.value) == (
        "own.toml: id is missing; text is empty or too short; asked_of must be 'sighted', "
        "'screen_reader' or 'everyone'; options.1.label is missing; choices must be a list."
    )


def test_an_option_out_of_range_is_told_in_plain_words():
    result = CliRunner().invoke(main, ["study", "create", "s", "--severity", "2"])
    assert result.exit_code == 2
    assert "--severity must be a number, at least 0 and at most 1." in result.output
