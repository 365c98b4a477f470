"""Time qacap and its peers, turn about on the same photos."""

import json
import os
import tempfile
from pathlib import Path

import click

from qacap.photos.opening import is_photo_name
from qacap.ui.captioning.examples import example_photos
from scripts.benchmarks.processes import measure_folder_memory, measure_page

# Read by oneDNN, torch and MKL when they load.
_AVX2_ONLY = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


@click.command(help=__doc__)
@click.option(
    "--photos",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of photos.  [default: the example gallery]",
)
@click.option("--count", type=click.IntRange(1), default=8, show_default=True)
@click.option(
    "--no-bf16",
    is_flag=True,
    help="Allow torch nothing newer than AVX2. ONNX Runtime and llama.cpp cannot be limited so.",
)
@click.option(
    "--gguf",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with the base model's two GGUF files, to time llama.cpp too.",
)
@click.option("--tenfold", is_flag=True, help="Also measure memory on ten times the photos.")
@click.option("--json", "as_json", is_flag=True)
def main(
    photos: Path | None, count: int, no_bf16: bool, gguf: Path | None, tenfold: bool, as_json: bool
) -> None:
    if no_bf16:
        os.environ.update(_AVX2_ONLY)
    with tempfile.TemporaryDirectory() as scratch:
        if photos is None:
            photos = Path(scratch)
            for name, photo in example_photos().items():
                photo.save(photos / f"{name}.jpg", quality=95)
        files = sorted(f for f in photos.iterdir() if is_photo_name(f.name))[:count]
        if not files:
            raise click.UsageError(f"{photos} has no photos in it.")
        # A child's peak memory counts its parent's, so these run before torch is imported.
        figures = measure_page(files, Path(scratch))
        if tenfold:
            figures |= measure_folder_memory(files)
        from scripts.benchmarks.model_speed import measure_models

        figures = measure_models(files, gguf) | figures
    figures = {name: round(v, 2) if isinstance(v, float) else v for name, v in figures.items()}
    lines = (f"{name:34}{value}" for name, value in figures.items())
    click.echo(json.dumps(figures) if as_json else "\n".join(lines))


if __name__ == "__main__":
    main()
