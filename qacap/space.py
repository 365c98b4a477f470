"""A folder that is ready to upload as a Hugging Face Space."""

import re
import shutil
import sys
from importlib.metadata import requires, version
from pathlib import Path

from qacap.errors import QacapError
from qacap.models.encoders import minilm, siglip
from qacap.models.families.smolvlm.settings import SmolVlmSettings
from qacap.models.runtime.pretrained import FILES

_APP = '''"""Starts qacap. The Space's settings are read from its variables and secrets."""

import os
import tempfile

from qacap.cli import main

if __name__ == "__main__":
    os.environ.setdefault("GRADIO_SERVER_NAME", "0.0.0.0")
    # So that rate limits count each visitor, and not the Space's proxy.
    os.environ.setdefault("FORWARDED_ALLOW_IPS", "*")
    # Not beside the code, where a Space's user may be unable to write.
    with tempfile.TemporaryDirectory(prefix="qacap-") as folder:
        main(["serve", "--db", os.path.join(folder, "judgements.db")], prog_name="qacap")
'''
_README = """---
title: qacap
emoji: 🦯
colorFrom: blue
colorTo: gray
sdk: gradio
sdk_version: {gradio}
python_version: "{python}"
app_file: app.py
license: mit
short_description: Can a captioner be trusted with a blind person's photo?
models:
{models}
preload_from_hub:
{preloads}
---

# qacap

Compare two image captioners on blurred, dark or badly framed photos, and hear what a blind user
would be told. qacap is not a medical device, and no substitute for asking a person. The models'
cards, with their data and its licences, are in `qacap/checkpoints/`.

In the Space's settings:

- Mount a private storage bucket, and set the variable `QACAP_STORAGE` to its path. **Without it,
  every judgement and study is lost when the Space restarts.**
- Set the secret `QACAP_SECRET`, of at least 16 characters, to unlock `/operator`.
"""


def build_space(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise QacapError(f"{folder} is not empty. Name a new folder.")
    package = Path(__file__).parent
    if folder.resolve().is_relative_to(package.resolve()):
        raise QacapError(f"{folder} is inside qacap itself. Name another folder.")
    shutil.copytree(package, folder / "qacap", ignore=shutil.ignore_patterns("__pycache__", ".*"))
    files = {"app.py": _APP, "README.md": _readme(), "requirements.txt": _requirements()}
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


def _readme() -> str:
    default = SmolVlmSettings()
    revisions = {
        default.backbone: default.revision,
        siglip.REPO: siglip.REVISION,
        minilm.REPO: minilm.REVISION,
    }
    return _README.format(
        gradio=version("gradio"),
        python=f"{sys.version_info.major}.{sys.version_info.minor}",
        models="\n".join(f"  - {repo}" for repo in revisions),
        preloads="\n".join(f"  - {repo} {','.join(FILES)} {at}" for repo, at in revisions.items()),
    )


def _requirements() -> str:
    """qacap's own, at the versions that run here. A Space installs them before it has the code."""
    names = [re.split(r"[^\w.-]", each)[0] for each in requires("qacap") or () if ";" not in each]
    return "".join(f"{name}=={version(name).partition('+')[0]}\n" for name in names)
