"""The contributors' three worked changes really work, as the manual prints them."""

import re
from pathlib import Path

import pytest
from jinja2 import ChoiceLoader, DictLoader
from starlette.applications import Starlette
from starlette.testclient import TestClient

import qacap
from qacap.evidence.flaw_detector import CURRENT_DETECTOR
from qacap.photos import noise
from qacap.safety import signals
from qacap.ui.shell import templating
from qacap.version import VERSION

MANUAL = (Path(__file__).parents[1] / "docs" / "contributing.md").read_text("utf-8")


@pytest.fixture(scope="module")
def written():
    names = dict(vars(signals))
    for code in re.findall(r"^```py\n(.*?)^```", MANUAL, re.M | re.S):
        exec(code, names)
    return names


def test_a_new_noise(written, photos, monkeypatch):
    monkeypatch.setitem(noise.NOISE_KINDS, "faded", written["Faded"]())
    monkeypatch.setattr(noise, "KINDS", (*noise.KINDS, "faded"))
    red, green, blue = qacap.add_noise(photos["Cat"], "faded", 1).split()
    assert red == green == blue


def test_a_new_signal(written, monkeypatch):
    monkeypatch.setitem(signals.KNOWN_SIGNALS, ("repetition", 1), written["_repetition"])
    caption = qacap.Caption("A dog and a dog")
    whole, _ = signals.read_signals(caption, None, {"repetition": 1}, CURRENT_DETECTOR)
    assert whole == {"repeated_words": 2}


def test_a_new_page(written, monkeypatch):
    (template,) = re.findall(r"^```html\n(.*?)^```", MANUAL, re.M | re.S)
    loaders = [DictLoader({"about/about.html": template}), templating._templates.loader]
    monkeypatch.setattr(templating._templates, "loader", ChoiceLoader(loaders))
    shown = TestClient(Starlette(routes=written["routes"](None))).get("/about").text
    assert f"<h1>qacap {VERSION}</h1>" in shown
    assert "<nav" in shown
