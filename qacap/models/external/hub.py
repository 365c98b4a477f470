"""A Hugging Face image-to-text model as a captioner: `hf:REPO`, `hf:REPO@REVISION` or a folder."""

import hashlib
from typing import Any

import torch
from PIL import Image

from qacap.caption import Caption, Captioner
from qacap.errors import QacapError
from qacap.models.families.smolvlm.generation import MAX_TOKENS
from qacap.models.families.smolvlm.settings import SmolVlmSettings
from qacap.models.runtime.precision import Runtime
from qacap.models.tokens import Token, to_caption


class HubCaptioner(Captioner):
    """Decodes greedily through stock transformers. It runs none of a repository's own code."""

    def __init__(self, name: str, target: str, prompt: str | None = None) -> None:
        try:
            from transformers import AutoModelForImageTextToText, AutoProcessor
        except ImportError:
            raise QacapError(f'{name} needs transformers: pip install "qacap[hf]"') from None
        (repo, _, revision), runtime = target.partition("@"), Runtime.best()
        options: dict[str, Any] = {"revision": revision or "main", "trust_remote_code": False}
        try:
            self._processor = AutoProcessor.from_pretrained(repo, **options)
            model: Any = AutoModelForImageTextToText.from_pretrained(
                repo, dtype=runtime.dtype, **options
            )
        # A wrong name, no network and another kind of model share no error class.
        except Exception as error:
            raise QacapError(f"Cannot load {name}: {str(error).strip().splitlines()[0]}") from error
        self._model = model.to(runtime.device)
        # One tile, as the default pair gets. Seventeen take minutes on a CPU.
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            self._processor.image_processor.do_image_splitting = False
        digest = hashlib.sha256()
        for weight in model.parameters():
            digest.update(weight.detach().bfloat16().cpu().flatten().view(torch.uint8).numpy())
        # Without a prompt it is the weights' hash alone, under which calibrations were stored.
        digest.update(b"" if prompt is None else f"prompt:{prompt}".encode(errors="replace"))
        self.name, self.fingerprint, self._asked = name, digest.hexdigest(), prompt

    def describe(self, photo: Image.Image) -> Caption:
        inputs = self._processor(images=[photo], text=self._prompt(), return_tensors="pt")
        written = self._model.generate(
            **inputs.to(self._model.device, self._model.dtype),
            max_new_tokens=MAX_TOKENS,
            do_sample=False,
            num_beams=1,
            output_logits=True,
            return_dict_in_generate=True,
        )
        ids = written.sequences[0, -len(written.logits) :].tolist()
        tokenizer = self._processor.tokenizer
        tokens = [
            Token(token, float(logits[0].float().softmax(-1)[token]))
            for token, logits in zip(ids, written.logits, strict=True)
        ]
        return to_caption(tokens, lambda ids: tokenizer.decode(ids, skip_special_tokens=True))

    def _prompt(self) -> str | None:
        """A chat model is asked what the default pair is. A plain captioner needs no asking."""
        if not getattr(self._processor, "chat_template", None):
            return self._asked
        asked = SmolVlmSettings().instruction if self._asked is None else self._asked
        content = [{"type": "image"}, {"type": "text", "text": asked}]
        chat = [{"role": "user", "content": content}]
        return str(self._processor.apply_chat_template(chat, add_generation_prompt=True))
