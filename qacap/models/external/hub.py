"""A Hugging Face image-to-text model as a captioner: `hf:REPO`, `hf:REPO@REVISION` or a folder."""

from pathlib import Path

from PIL import Image

from qacap.caption import Caption, Captioner
from qacap.models.huggingface.loading import HubSource, explained, hash_weights
from qacap.models.huggingface.model import ImageToTextModel
from qacap.models.runtime.precision import Runtime


class HubCaptioner(Captioner):
    """Captions with a model as it was published. Without a `prompt`, it gets its usual one."""

    def __init__(self, name: str, target: str, prompt: str | None = None) -> None:
        runtime = Runtime.plain()
        with explained(f"Cannot load {name}"):
            self._model = ImageToTextModel(_source(target), prompt, runtime)
        self.name, self.fingerprint = name, hash_weights(self._model.module, prompt)

    def describe(self, photo: Image.Image) -> Caption:
        with explained(f"{self.name} failed"):
            return self._model.write_caption(self._model.inputs(photo))


def _source(target: str) -> HubSource:
    # A shell does not expand the ~ of hf:~/model, and a folder's name may have an @ in it.
    if (folder := Path(target).expanduser()).is_dir():
        return HubSource(str(folder))
    repo, _, revision = target.partition("@")
    return HubSource(repo, revision or "main")
