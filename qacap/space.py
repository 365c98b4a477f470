"""A folder that is ready to upload as a Hugging Face Space."""

import re
import shlex
import shutil
from importlib.metadata import requires, version
from pathlib import Path
from typing import Literal

from qacap.errors import QacapError
from qacap.models.encoders import minilm, siglip
from qacap.models.families.smolvlm.network_settings import SmolVlmSettings
from qacap.models.runtime.pretrained import FILES

Hardware = Literal["cpu", "zerogpu"]

# ZeroGPU runs only Python 3.10, which is too old for qacap, and this one.
PYTHON = "3.12"
# PyPI's torch for Linux brings several GB of CUDA libraries. This is requirements.txt's version.
_CPU_TORCH = "--extra-index-url https://download.pytorch.org/whl/cpu\ntorch==2.13.0+cpu"
# A Space installs these itself, at the front matter's `sdk_version`.
_PROVIDED = {"gradio", "gradio-client"}

_APP = '''"""Starts qacap. The Space's settings are read from its variables and secrets."""

import os

from qacap.cli import main
from qacap.files import scratch_folder
{zerogpu}
if __name__ == "__main__":
    os.environ.setdefault("GRADIO_SERVER_NAME", "0.0.0.0")
    # The Space's proxies, which have private addresses. The rate limits count whom they name.
    proxies = "127.0.0.1,10.0.0.0/8,100.64.0.0/10,172.16.0.0/12,192.168.0.0/16"
    os.environ.setdefault("FORWARDED_ALLOW_IPS", proxies)
    # Not beside the code, where a Space's user may be unable to write.
    with scratch_folder() as folder:
        main(["serve", "--db", str(folder / "judgements.db")], prog_name="qacap")
'''
_ZEROGPU = '''
# After qacap, which sets how torch's threads wait, and before anything that imports torch.
import spaces

# `spaces` makes torch report a GPU, which exists only inside a marked function. The models run on
# the CPU instead, so that no visitor waits in the GPU queue or runs out of quota.
os.environ["QACAP_DEVICE"] = "cpu"


@spaces.GPU
def unused() -> None:
    """ZeroGPU stops a Space that has no marked function."""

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
license: other
short_description: Can a captioner be trusted with a blind person's photo?
models:
{models}
preload_from_hub:
{preloads}
---

# qacap

Compare two image captioners on blurred, dark or badly framed photos, ask them questions, and hear
what a blind user would be told. qacap is not a medical device, and no substitute for asking a
person. Its code is under the MIT licence, and its weights are for non-commercial research only:
see `qacap/TERMS.md`.

In the Space's settings:

- Choose {hardware} as the hardware. This folder was built for it.
- Mount a private storage bucket, and set the variable `QACAP_STORAGE` to its path. **Without it,
  the Space runs no study, and every judgement is lost when it restarts.**
- Set the secret `QACAP_SECRET`, of at least 16 characters, to unlock `/operator`.
"""


def build_space(folder: Path, hardware: Hardware = "cpu") -> None:
    """Write qacap's code, and the three files that a Space on that hardware needs."""
    if folder.exists() and any(folder.iterdir()):
        raise QacapError(f"{folder} is not empty. Name a new folder.")
    package = Path(__file__).parent
    if folder.resolve().is_relative_to(package.resolve()):
        raise QacapError(f"{folder} is inside qacap itself. Name another folder.")
    shutil.copytree(package, folder / "qacap", ignore=shutil.ignore_patterns("__pycache__", ".*"))
    files = {
        "app.py": _APP.format(zerogpu=_ZEROGPU if hardware == "zerogpu" else ""),
        "README.md": _readme(hardware),
        "requirements.txt": _requirements(hardware),
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


def publishing_commands(folder: Path, hardware: Hardware) -> list[str]:
    """`hf upload` alone would ask for a CPU Space, which a free account cannot have."""
    flavor = "zero-a10g" if hardware == "zerogpu" else "cpu-basic"
    return [
        "hf buckets create USER/qacap --private",
        f"hf repos create USER/qacap --type space --sdk gradio --flavor {flavor} "
        "--volume hf://buckets/USER/qacap:/data --env QACAP_STORAGE=/data --secrets QACAP_SECRET",
        f"hf upload USER/qacap {shlex.quote(folder.as_posix())} . --repo-type space",
    ]


def _readme(hardware: Hardware) -> str:
    default = SmolVlmSettings()
    revisions = {
        default.backbone: default.revision,
        siglip.REPO: siglip.REVISION,
        minilm.REPO: minilm.REVISION,
    }
    return _README.format(
        gradio=version("gradio"),
        python=PYTHON,
        hardware="ZeroGPU" if hardware == "zerogpu" else "a CPU",
        models="\n".join(f"  - {repo}" for repo in revisions),
        preloads="\n".join(f"  - {repo} {','.join(FILES)} {at}" for repo, at in revisions.items()),
    )


def _requirements(hardware: Hardware) -> str:
    """qacap's own ranges. Exact versions would clash with the packages that a Space adds."""
    wanted = {
        re.split(r"[^\w.-]", each)[0]: each
        for each in requires("qacap") or ()
        if not re.search(r"\bextra ==", each)
    }
    if hardware == "cpu":
        wanted["torch"] = _CPU_TORCH
    return "".join(f"{line}\n" for name, line in wanted.items() if name not in _PROVIDED)
