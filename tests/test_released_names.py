"""The commands, options and Python names of release 0.1.0 are all still there."""

from dataclasses import fields
from functools import reduce

import pytest

import qacap
from qacap.cli import main

OPTIONS = {
    "serve": "host port db storage model results hand-over withhold-below show-from error-rate",
    "caption": "model noise severity seed context withhold-below show-from error-rate json",
    "alt": "output root model withhold-below show-from error-rate json",
    "noise": "kind severity seed output",
    "train": "data output",
    "calibrate": "data limit output",
    "evaluate": "model data split noise severity seed limit meteor spice output json",
    "score": "references predictions baseline meteor spice json",
    "study report": "db json",
    "study export": "output compare-page preview-page force db",
    "study create": "images model captions contexts without-context protocol noise severity seed "
    "split limit raters-per-item items-per-rater lease-minutes completion-code "
    "db",
    "study erase": "rater db",
    "agreement": "item rater value level photo by json",
    "space build": "",
    "space restore": "db",
}
# In order, since a user's own captioner may give them by position.
FIELDS = {
    qacap.Word: "text confidence attention raw_confidence context_attention",
    qacap.Caption: "text confidence words raw_confidence flaws verdict message is_calibrated "
    "context notice",
}


@pytest.mark.parametrize("command", OPTIONS)
def test_a_command_keeps_its_options(command):
    found = reduce(lambda group, name: group.commands[name], command.split(), main)
    offered = {option for each in found.params for option in each.opts}
    assert {f"--{name}" for name in OPTIONS[command].split()} <= offered


def test_the_package_keeps_its_names_and_their_fields():
    assert {"Caption", "Captioner", "QacapError", "Word", "add_noise", "load"} <= {*qacap.__all__}
    for kind, released in FIELDS.items():
        assert " ".join(each.name for each in fields(kind)).startswith(released)
