"""Write the failure explorer's example: the default pair on the example photos."""

import click

from qacap.data.caption_file import ROWS_SUFFIX
from qacap.evaluation.evaluate import Evaluation
from qacap.evaluation.results import SHIPPED_EXAMPLE
from qacap.evaluation.rows import write_rows
from qacap.models.checkpoint import DEFAULT_PAIR
from qacap.photos.noise import Noise

_NOISES = (None, Noise("camera"))
_NOTE = (
    "Eight example photos, two of them drawn. Their references are model-labelled. They show how "
    "this page works, and are too few to rank the models."
)


@click.command(help=__doc__)
def main() -> None:
    evaluation = Evaluation(SHIPPED_EXAMPLE, "all", _NOISES, photo_match=True, reading=True)
    results, rows = evaluation.run_with_rows({model: [model] for model in DEFAULT_PAIR})
    described = {"title": "The default pair on the example photos", "note": _NOTE}
    file = SHIPPED_EXAMPLE / "example.json"
    results.model_copy(update=described | {"photo_folder": "."}).write(file)
    write_rows(rows, file.with_suffix(ROWS_SUFFIX))


if __name__ == "__main__":
    main()
