"""A Hugging Face image-to-text model, with its processor and prompt."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from PIL import Image

from qacap.caption import Caption
from qacap.models.families.smolvlm.generation import MAX_TOKENS
from qacap.models.huggingface.loading import HubSource, load_config, load_weights
from qacap.models.huggingface.processor import Inputs, PhotoProcessor
from qacap.models.runtime.precision import Runtime
from qacap.models.tokens import Token, to_caption


class ImageToTextModel:
    """What `hf:` captioners and the `transformers` family share. Its errors are raw."""

    def __init__(self, source: HubSource, prompt: str | None, runtime: Runtime) -> None:
        self._processor = PhotoProcessor(source, load_config(source), prompt)
        # A prompt that does not suit the model is found before its weights are downloaded.
        self._processor(Image.new("RGB", (224, 224)))
        self.tokenizer = self._processor.tokenizer
        self.module = load_weights(source, runtime)
        self._runtime = runtime

    def inputs(self, photo: Image.Image, prompt: str | None = None) -> Inputs:
        """Give the photo and the prompt as a batch of one, on the model's device."""
        device, dtype = self._runtime.device, self._runtime.dtype
        return {
            name: tensor.to(device, dtype if tensor.is_floating_point() else None)
            for name, tensor in self._processor(photo, prompt).items()
        }

    @torch.no_grad()
    def write_caption(self, inputs: Mapping[str, Any]) -> Caption:
        """Decode a batch of one greedily, keeping each word's probability."""
        written = self.module.generate(
            **inputs,
            max_new_tokens=MAX_TOKENS,
            do_sample=False,
            num_beams=1,
            output_logits=True,
            return_dict_in_generate=True,
        )
        ids = written.sequences[0, -len(written.logits) :].tolist()
        # Florence-2 is made to write a start token, whose probability is no part of any word's.
        special = set(self.tokenizer.all_special_ids)
        tokens = [
            Token(token, float(logits[0].float().softmax(-1)[token]))
            for token, logits in zip(ids, written.logits, strict=True)
            if token not in special
        ]
        caption = to_caption(tokens, partial(self.tokenizer.decode, skip_special_tokens=True))
        is_cut_off = len(ids) == MAX_TOKENS and ids[-1] not in special
        return without_cut_ending(caption) if is_cut_off else caption


def without_cut_ending(caption: Caption) -> Caption:
    """Keep the whole sentences, or else all but the last word: "50" may be half of "500"."""
    words = caption.words
    ends = [at for at, word in enumerate(words, 1) if re.search(r"\D[.!?]\W*$", word.text)]
    kept = words[: max(ends, default=max(1, len(words) - 1))]
    notice = f"The model reached its limit of {MAX_TOKENS} tokens, so its last words are left out."
    return replace(caption, text=" ".join(each.text for each in kept), words=kept, notice=notice)
