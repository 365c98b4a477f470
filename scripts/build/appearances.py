"""Embed the descriptions in appearances.txt, by which a photo is seen to look like something."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from safetensors.numpy import save_file

from qacap.evidence.appearance import DESCRIPTIONS_FILE
from qacap.models.encoders.siglip_text import embed_text


def descriptions() -> Iterator[tuple[str, list[str]]]:
    """Each description, with the names of what it describes."""
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        name, _, listed = line.partition(" = ")
        for each in (listed or name).split("; ") if line and line[0] != "#" else ():
            names = name.split(", ") * (name != "~") + re.findall(r"\[(.+)\]", each)
            yield re.sub(r"[][]", "", each), names


@click.command(help=__doc__)
def main() -> None:
    texts, names = zip(*descriptions(), strict=True)
    embeddings = np.array([embed_text(f"a photo of {each}.") for each in texts], np.float16)
    save_file({"embeddings": embeddings}, DESCRIPTIONS_FILE, {"names": json.dumps(names)})
    click.echo(DESCRIPTIONS_FILE)


if __name__ == "__main__":
    main()
