"""A Hugging Face image-to-text model as a captioner: `hf:REPO`, `hf:REPO@REVISION` or a folder."""

from functools import cache
from pathlib import Path

from PIL import Image

from qacap.caption import Caption, Captioner
from qacap.errors import SettingError
from qacap.models.external.short_answer import prompt_for, short_answer
from qacap.models.huggingface.loading import HubSource, explained, hash_weights, load_config
from qacap.models.huggingface.model import ImageToTextModel
from qacap.models.huggingface.processor import PhotoProcessor
from qacap.models.runtime.precision import Runtime


class HubCaptioner(Captioner):
    """Captions with a model as it was published. Without a `prompt`, it gets its usual one."""

    def __init__(self, name: str, target: str, prompt: str | None = None) -> None:
        self._target, runtime = target, Runtime.plain()
        with explained(f"Cannot load {name}"):
            self._model = ImageToTextModel(_source(target), prompt, runtime)
        self.name, self.fingerprint = name, hash_weights(self._model.module, prompt)

    def describe(self, photo: Image.Image) -> Caption:
        with explained(f"{self.name} failed"):
            return self._model.write_caption(self._model.inputs(photo))

    def answer(self, photo: Image.Image, question: str) -> Caption:
        prompt = prompt_for(question, question_prompt(self.name, self._target))
        with explained(f"{self.name} failed"):
            return short_answer(self._model.write_caption(self._model.inputs(photo, prompt)))


@cache
def question_prompt(name: str, target: str) -> str:
    """The form in which a model is asked. One that cannot be is refused without its weights."""
    with explained(f"Cannot load {name}"):
        config = load_config(source := _source(target))
        prompt = PhotoProcessor(source, config, None).question_prompt
    if prompt is None:
        raise SettingError(
            f"{name} cannot take questions: it is a {config.model_type} model with no chat "
            "template. If it was trained to answer them, wrap it in a py: captioner."
        )
    return prompt


def _source(target: str) -> HubSource:
    # A shell does not expand the ~ of hf:~/model, and a folder's name may have an @ in it.
    if (folder := Path(target).expanduser()).is_dir():
        return HubSource(str(folder))
    repo, _, revision = target.partition("@")
    return HubSource(repo, revision or "main")
