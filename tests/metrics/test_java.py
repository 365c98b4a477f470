import sys

import pytest

from qacap.errors import QacapError
from qacap.metrics import java
from qacap.metrics.scores import References, estimate


@pytest.fixture
def package(tmp_path, monkeypatch):
    """An empty pycocoevalcap, and a PATH with no Java."""
    folder = tmp_path / "pycocoevalcap"
    (folder / "spice" / "lib").mkdir(parents=True)
    (folder / "__init__.py").touch()
    monkeypatch.delitem(sys.modules, "pycocoevalcap", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    return folder


@pytest.fixture
def install_java(package, tmp_path):
    def install(program):
        (tmp_path / "java").write_text(f"#!{sys.executable}\nimport json, sys\n{program}")
        (tmp_path / "java").chmod(0o755)

    return install


@pytest.mark.usefixtures("_java")
def test_meteor_is_that_of_pycocoevalcap(captions):
    measured = java.measure(References(captions[0]), captions[1], meteor=True, spice=False)
    meteor = estimate([measured])["meteor"]
    assert meteor.value == pytest.approx(35.400948)
    assert meteor.low < meteor.value < meteor.high
    each = [estimate([measured.subset([image])])["meteor"].value for image in range(4)]
    assert each == pytest.approx([28.377056, 30.185103, 100, 0])


def test_spice_is_the_mean_of_each_images_f_score(captions, package, install_java):
    for jar in ["stanford-corenlp-3.6.0.jar", "stanford-corenlp-3.6.0-models.jar"]:
        (package / "spice" / "lib" / jar).touch()
    install_java(
        "at = sys.argv.index('-out')\n"
        "ids = [image['image_id'] for image in json.load(open(sys.argv[at - 1]))]\n"
        "scores = [{'image_id': i, 'scores': {'All': {'f': i / 10}}} for i in reversed(ids)]\n"
        "with open(sys.argv[at + 1], 'w') as file: json.dump(scores, file)"
    )
    measured = java.measure(References(captions[0]), captions[1], meteor=False, spice=True)
    assert estimate([measured])["spice"].value == pytest.approx(15)
    assert estimate([measured.subset([3])])["spice"].value == pytest.approx(30)


def test_a_missing_package_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pycocoevalcap", None)
    java.require(meteor=False, spice=False)
    with pytest.raises(QacapError, match="java-metrics"):
        java.require(meteor=True, spice=False)


@pytest.mark.usefixtures("package")
def test_missing_java_is_named():
    with pytest.raises(QacapError, match="no `java` on the PATH"):
        java.require(meteor=True, spice=False)


def test_missing_corenlp_names_the_command_that_fetches_it(install_java):
    install_java("")
    java.require(meteor=True, spice=False)
    with pytest.raises(QacapError, match=r"-m pycocoevalcap\.spice\.get_stanford_models"):
        java.require(meteor=False, spice=True)


def test_a_crash_in_java_gives_its_cause(captions, install_java):
    install_java(r"sys.exit('Exception\n\tat a.b\nCaused by: OutOfMemoryError\n\tat c.d')")
    with pytest.raises(QacapError, match=r"2 GB.*OutOfMemoryError$"):
        java.measure(References(captions[0]), captions[1], meteor=True, spice=False)
