"""Turning a photo and a prompt into a model's inputs, in the way that each kind of model needs."""

from typing import Any

from PIL import Image
from torch import Tensor

from qacap.errors import QacapError
from qacap.models.external.short_answer import PROMPT
from qacap.models.families.smolvlm.network_settings import SmolVlmSettings
from qacap.models.huggingface.loading import HubSource
from qacap.photos.opening import resize_long_side

Inputs = dict[str, Tensor]

# These models were trained on fixed names of tasks, and write a caption only when given this one.
_TASK_PROMPTS = {"paligemma": "caption en", "florence2": "<CAPTION>"}
# These are no chat models, but were trained to answer a question in this form.
_QUESTION_PROMPTS = {"paligemma": "answer en {question}"}
# Qwen-VL makes a token of each 28 by 28 pixels, which for a phone's photo would be 15,000 tokens.
_LONGEST_SIDE_FOR_QWEN = 896


class PhotoProcessor:
    """A model's own processor, with the prompt that it is given for every photo."""

    def __init__(self, source: HubSource, config: Any, prompt: str | None) -> None:
        from transformers import AutoTokenizer

        self._model_type = config.model_type
        if self._model_type == "vision-encoder-decoder":
            if prompt is not None:
                raise QacapError("a vision-encoder-decoder model reads no prompt. Leave it out.")
            self._combined = None
            self._images, self.tokenizer = _load_image_processor(source), source.load(AutoTokenizer)
        else:
            self._combined = _load_combined(source, config)
            self._images, self.tokenizer = self._combined.image_processor, self._combined.tokenizer
        # One tile, as the default pair gets. Seventeen take minutes on a CPU.
        if hasattr(self._images, "do_image_splitting"):
            self._images.do_image_splitting = False
        self._is_chat = bool(getattr(self._combined, "chat_template", None))
        self._prompt = self._usual_prompt() if prompt is None else prompt
        # None if the model only writes captions.
        self.question_prompt = _QUESTION_PROMPTS.get(
            self._model_type, PROMPT if self._is_chat else None
        )

    def __call__(self, photo: Image.Image, prompt: str | None = None) -> Inputs:
        """The inputs for one photo, as a batch of one, perhaps with a prompt of its own."""
        prompt = prompt or self._prompt
        if hasattr(self._images, "merge_size") and max(photo.size) > _LONGEST_SIDE_FOR_QWEN:
            photo = resize_long_side(photo, _LONGEST_SIDE_FOR_QWEN)
        if self._combined is None:
            return dict(self._images(images=[photo], return_tensors="pt"))
        if self._is_chat:
            content = [{"type": "image", "image": photo}, {"type": "text", "text": prompt}]
            return dict(
                self._combined.apply_chat_template(
                    [{"role": "user", "content": content}],
                    add_generation_prompt=True,
                    tokenize=True,
                    return_dict=True,
                    return_tensors="pt",
                )
            )
        if self._model_type == "paligemma":
            prompt = f"<image>{str(prompt).removeprefix('<image>')}"
        inputs = dict(self._combined(images=[photo], text=prompt, return_tensors="pt"))
        inputs.pop("labels", None)  # PaliGemma's processor always adds them
        if self._model_type == "git" and prompt is not None:
            # The tokenizer closes the text, after which GIT would have nothing to add.
            return {
                "pixel_values": inputs["pixel_values"],
                "input_ids": inputs["input_ids"][:, :-1],
            }
        return inputs

    def _usual_prompt(self) -> str | None:
        if self._model_type in _TASK_PROMPTS:
            return _TASK_PROMPTS[self._model_type]
        return SmolVlmSettings().instruction if self._is_chat else None


def _load_image_processor(source: HubSource) -> Any:
    from transformers import AutoImageProcessor

    return source.load(AutoImageProcessor)


def _load_combined(source: HubSource, config: Any) -> Any:
    from transformers import PROCESSOR_MAPPING, AutoProcessor

    kind: Any = PROCESSOR_MAPPING.get(type(config), None)
    if kind is None or "video_processor" not in kind.get_attributes():
        return source.load(AutoProcessor)
    # Only the part for videos needs torchvision, so it is left out.
    parts = [name for name in kind.get_attributes() if name != "video_processor"]
    return source.load(
        type(kind.__name__, (kind,), {"get_attributes": classmethod(lambda _: parts)})
    )
