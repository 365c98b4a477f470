"""SmolVLM with one adapter, as training and checkpoints see it."""

import re
from collections.abc import Sequence
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from qacap.caption import Caption
from qacap.models.network import Network, Prediction
from qacap.models.runtime import Runtime
from qacap.models.smolvlm.adapter import Adapter
from qacap.models.smolvlm.backbone import load_backbone
from qacap.models.smolvlm.decoder import Decoder
from qacap.models.smolvlm.generation import MAX_TOKENS, generate
from qacap.models.smolvlm.settings import SmolVlmSettings
from qacap.models.smolvlm.words import to_caption

_NO_TARGET = -1


class SmolVlmNetwork(Network):
    settings: SmolVlmSettings
    weights: Adapter

    def __init__(self, settings: dict[str, Any], runtime: Runtime) -> None:
        self.settings = chosen = SmolVlmSettings.parse(settings, "network")
        self.backbone = backbone = load_backbone(chosen.backbone, chosen.revision, runtime)
        self.weights = Adapter(backbone, chosen).to(backbone.device)
        self.encoder_id = f"{chosen.backbone}@{chosen.revision} {runtime.dtype} {runtime.packed}"

    def encode(self, photo: Image.Image) -> Tensor:
        return self.backbone.see(photo)

    def predict(self, features: Tensor, captions: Sequence[Sequence[str]]) -> Prediction:
        """All of a photo's captions follow one prompt, each blind to the others."""
        backbone = self.backbone
        prompts = backbone.prompt(features, self.settings.instruction)
        # The prompt's last token opens every caption, since it predicts the first word.
        shared, opening = prompts[:, :-1], prompts[:, -1:]
        length = shared.shape[1]
        packed = pad_sequence(
            [self._pack(texts) for texts in captions], batch_first=True, padding_value=_NO_TARGET
        )
        targets, caption_numbers, offsets = packed.to(backbone.device).unbind(-1)
        previous = backbone.embed(targets.roll(1, dims=1).clamp(min=0))
        embedded = torch.cat([shared, torch.where(offsets[..., None] == 0, opening, previous)], 1)

        order = torch.arange(embedded.shape[1], device=backbone.device)
        positions = torch.cat([order[:length].expand(len(features), -1), length + offsets], dim=1)
        owner = torch.nn.functional.pad(caption_numbers, (length, 0))
        visible = (order < length) | (owner[:, :, None] == owner[:, None, :])
        mask = visible & (order[:, None] >= order)

        hidden = Decoder(backbone, [self.weights]).start(embedded, positions, mask[:, None])
        real = targets != _NO_TARGET
        return Prediction(
            latent=hidden[:, backbone.image_positions].float(),
            logits=backbone.head(hidden[:, length:][real]).float(),
            targets=targets[real],
        )

    def decode(self, features: Tensor, peers: Sequence[Network] = ()) -> list[list[Caption]]:
        adapters = [self.weights]
        adapters += [peer.weights for peer in peers if isinstance(peer, SmolVlmNetwork)]
        prompts = self.backbone.prompt(features, self.settings.instruction)
        answers = generate(self.backbone, adapters, prompts)
        captions = [to_caption(answer, self.backbone.tokenizer) for answer in answers]
        return [captions[at : at + len(features)] for at in range(0, len(captions), len(features))]

    def decodes_with(self, other: Network) -> bool:
        return (
            isinstance(other, SmolVlmNetwork)
            and other.backbone is self.backbone
            and other.settings == self.settings
        )

    def _pack(self, texts: Sequence[str]) -> Tensor:
        """One row for each token: its id, its caption's number and its place in that caption."""
        rows = []
        for number, text in enumerate(texts):
            tokens = [*self.backbone.tokenize(f" {_as_sentence(text)}"), self.backbone.end_token]
            rows += [(token, number, at) for at, token in enumerate(tokens[: MAX_TOKENS + 1])]
        return torch.tensor(rows)


def _as_sentence(text: str) -> str:
    """Even out spacing, capital and full stop, or the model learns to doubt all three."""
    text = re.sub(r" (?=[.,;:!?]|'s\b)", "", " ".join(text.split()))
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")
