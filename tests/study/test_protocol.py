import re
from pathlib import Path

import pytest

from qacap.errors import SettingError
from qacap.study.protocol import read_protocol, shipped_protocols

ROOT = Path(__file__).parents[2]
OWN = 'format_version = 1\ntitle = "T"\ninstructions = "I"\n[[questions]]\nid = "q"\ntext = "Q?"\n'


def test_the_examples_in_annotations_are_the_shipped_protocols():
    assert shipped_protocols() == [
        "correction",
        "failures",
        "harm",
        "no-sight",
        "pairwise",
        "thumb",
    ]
    for name in shipped_protocols():
        assert read_protocol(ROOT / "annotations/protocols" / f"{name}.toml") == read_protocol(name)


def test_the_manuals_protocol_gets_the_default_consent_and_checks(tmp_path):
    manual = (ROOT / "docs" / "guides" / "studies.md").read_text(encoding="utf-8")
    (text,) = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "own.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    own, shipped = read_protocol(tmp_path / "own.toml"), read_protocol("pairwise")
    assert own.compares_pairs
    assert (own.consent, own.checks) == (shipped.consent, shipped.checks)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("title = ", "not TOML"),
        (OWN + 'kind = "slider"', "kind"),
        (OWN + 'kind = "scale"', "two or more options"),
        (OWN + 'kind = "single_choice"', "two or more choices"),
        (OWN + 'kind = "wrong_words"\nright_if = "yes"', "right_if must be none"),
        (OWN.replace('"q"', '"My question"') + 'kind = "yes_no"', "cannot be an id. Use up to 40"),
        (OWN + 'kind = "yes_no"\nneeds_sight = true', "needs_sight: unknown setting"),
        (OWN.replace("version = 1", "version = 2") + 'kind = "slider"', "format 2"),
        (OWN + 'kind = "comment"\n[[questions]]\nid = "q"\ntext = "?"\nkind = "yes_no"', "same id"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    (tmp_path / "own.toml").write_text(text)
    with pytest.raises(SettingError, match=cause):
        read_protocol(tmp_path / "own.toml")
