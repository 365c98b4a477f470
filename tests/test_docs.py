"""The docs' commands are real, their examples run, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from qacap.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Lines with a placeholder need the reader's own data, and `serve` never ends.
NOT_RUN = re.compile(r"\b[A-Z][A-Z\d_]+\b|runs/|qacap serve| mine\b")


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [text for kind, text in found if kind == language]


def commands(page, language):
    lines = (line for text in blocks(page, language) for line in re.split(r"\n(?! )", text))
    lines = (line.removeprefix(".venv/bin/").partition("  #")[0] for line in lines)
    return [line for line in lines if line.startswith("qacap ")]


def leaves(group, path=()):
    for name, command in group.commands.items():
        is_group = isinstance(command, click.Group)
        yield from leaves(command, (*path, name)) if is_group else [((*path, name), command)]


def test_the_docs_name_every_option_and_no_other():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    lines = [line for page in PAGES for kind in ("sh", "") for line in commands(page, kind)]
    known = {
        " ".join(("qacap", *path)): {o for each in command.params for o in each.opts if o[0] == "-"}
        for path, command in leaves(main)
    }
    for line in lines:
        (name,) = (each for each in known if f"{line} ".startswith(f"{each} "))
        assert set(re.findall(r"--[a-z-]+", line)) <= known[name], line
    for name, options in known.items():
        assert [each for each in (name, *options) if each not in manual] == []


def test_the_examples_run(tmp_path, monkeypatch, photos):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "qacap/study/example_study", "qacap/study/example_study")
    Path("photos").mkdir()
    for name in ("photo.jpg", "photos/cat.jpg"):
        photos["Cat"].save(name)
    Path("page.html").write_text("<img src=photo.jpg><p>Our cat.")
    ran = 0
    # Studies are created before they are reported.
    for page in sorted(PAGES, key=lambda each: each.name == "study-reports.md"):
        for text in blocks(page, "python"):
            if text.startswith("# mine.py"):
                Path("mine.py").write_text(text)
            elif "gradio_client" not in text:  # tests/ui/test_api.py has a server for that one
                exec(text, {})
        for line in commands(page, "sh"):
            if not NOT_RUN.search(line.replace("mine.py", "")):
                result = CliRunner().invoke(main, shlex.split(line)[1:], catch_exceptions=False)
                assert result.exit_code == 0, (line, result.output)
                ran += 1
    assert ran >= 8


def test_every_page_can_be_reached_from_the_readme():
    reached = [ROOT / "README.md"]
    for page in reached:
        targets = re.findall(r"\]\((?!https?:)([^)#]+\.md)", page.read_text("utf-8"))
        reached += {(page.parent / target).resolve() for target in targets} - set(reached)
    assert set(PAGES) - set(reached) == set()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "annotations/README.md"], ids=lambda p: p.name)
def test_every_link_and_script_exists(page):
    text = page.read_text("utf-8")
    prose = re.sub(r"`[^`\n]+`", "", text)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    for path in re.findall(r"(?<![\w/])(?:scripts|tests|qacap)/[\w/.-]*\w", text):
        assert (ROOT / path).exists(), path
    for module in re.findall(r"-m (scripts[\w.]*\w)", text):
        assert (ROOT / f"{module.replace('.', '/')}.py").exists(), module
