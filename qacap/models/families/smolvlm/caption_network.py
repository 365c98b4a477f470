"""SmolVLM with one adapter, as training and checkpoints see it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, cast

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from qacap.caption import Caption
from qacap.models.families.smolvlm.adapter import Adapter, RobustVision
from qacap.models.families.smolvlm.backbone import CELLS, load_backbone
from qacap.models.families.smolvlm.decoder import Decoder
from qacap.models.families.smolvlm.generation import MAX_TOKENS, Prompt, generate, padded
from qacap.models.families.smolvlm.network_settings import SmolVlmSettings
from qacap.models.network import NO_TARGET, Network, Prediction, additions_id
from qacap.models.runtime.precision import Runtime
from qacap.models.tiles import as_tiles
from qacap.models.tokens import as_sentence, to_caption, without_loops
from qacap.photos.light import brightened


class SmolVlmNetwork(Network):
    settings_type: ClassVar[type[SmolVlmSettings]] = SmolVlmSettings
    settings: SmolVlmSettings
    weights: Adapter
    adaptable_encoder: RobustVision | None = None
    most_tokens = MAX_TOKENS

    def __init__(self, settings: dict[str, Any], runtime: Runtime) -> None:
        self.settings = chosen = self.settings_type.parse(settings, "network")
        self.backbone = backbone = load_backbone(chosen.backbone, chosen.revision, runtime)
        self.weights = Adapter(backbone, chosen)
        self.restorer = getattr(self.weights, "restorer", None)
        if chosen.vision_rank:
            self.adaptable_encoder = RobustVision(backbone.vision_encoder, chosen)
            self.weights["vision"] = self.adaptable_encoder.weights
        self.weights.to(backbone.device)
        self.encoder_id = f"{chosen.backbone}@{chosen.revision} {runtime.encoder_precision}"
        self.encoder_id += additions_id(chosen.brighten, chosen.turn_upright)
        if runtime.device.type == "cuda":
            self.encode_batch_size, self.decode_batch_size = 32, 128
        elif chosen.beam > 1:
            self.decode_batch_size = 2  # more are no quicker, and each beam takes memory

    def encode(self, photo: Image.Image) -> Tensor:
        return self.encode_batch([photo])[0]

    @torch.no_grad()
    def encode_batch(self, photos: Sequence[Image.Image]) -> Tensor:
        """(photos, CELLS, width). With `turn_upright`, one more row holds the turns undone."""
        exposed = list(map(brightened, photos)) if self.settings.brighten else photos
        tiles = as_tiles(exposed, self.settings.tile_size)
        if self.adaptable_encoder is None:
            return self.backbone.vision_encoder(tiles).features
        cells, turns = self.adaptable_encoder.encode_upright(tiles)
        if not self.settings.turn_upright:
            return cells
        return torch.cat([cells, turns[:, None, None].expand_as(cells[:, :1])], dim=1)

    def predict(
        self, features: Tensor, captions: Sequence[Sequence[str]], contexts: Sequence[str] = ()
    ) -> Prediction:
        """All of a photo's captions follow one prompt, each blind to the others."""
        backbone = self.backbone
        prompts, present = padded(self.prompts(features, contexts))
        # The prompt's last token opens every caption, since it predicts the first word.
        shared, opening = prompts[:, :-1], prompts[:, -1:]
        length = shared.shape[1]
        packed = pad_sequence(
            [self._pack(texts) for texts in captions], batch_first=True, padding_value=NO_TARGET
        )
        targets, caption_numbers, offsets, copies = packed.to(backbone.device).unbind(-1)
        previous = backbone.embed(targets.roll(1, dims=1).clamp(min=0))
        embedded = torch.cat([shared, torch.where(offsets[..., None] == 0, opening, previous)], 1)

        order = torch.arange(embedded.shape[1], device=backbone.device)
        places = present.cumsum(1) - 1
        positions = torch.cat([places[:, :-1], places[:, -1:] + offsets], dim=1)
        owner = pad(caption_numbers, (length, 0))
        visible = (order < length) | (owner[:, :, None] == owner[:, None, :])
        unpadded = pad(present[:, :-1], (0, targets.shape[1]), value=True)
        mask = visible & unpadded[:, None] & (order[:, None] >= order)

        hidden = Decoder(backbone, [self.weights]).read(embedded, positions, mask)
        real = targets != NO_TARGET
        logits = backbone.in_floats.head(hidden[:, length:][real]).float()
        return Prediction(
            latent=hidden[:, backbone.image_positions].float(),
            logits=logits.repeat_interleave(copies[real], dim=0),
            targets=targets[real].repeat_interleave(copies[real]),
        )

    def prompt(self, features: Tensor, context: str = "") -> Prompt:
        # The restorer is left out of training: it is fitted afterwards, on its own.
        if self.restorer and not self.weights.training:
            features = self.restorer(features[None])[0]
        return Prompt(self.backbone.prompt(features[:CELLS], self.settings.instruction))

    def prompts(self, features: Tensor, contexts: Sequence[str] = ()) -> list[Prompt]:
        return list(map(self.prompt, features, contexts or [""] * len(features)))

    def decode(self, features: Tensor, contexts: Sequence[str] = ()) -> list[Caption]:
        return self.decode_each([(self, features)], contexts)[0]

    def decode_each(
        self, encoded: Sequence[tuple[Network, Tensor]], contexts: Sequence[str] = ()
    ) -> list[list[Caption]]:
        """In one batch, since the language model waits on memory and not on arithmetic."""
        jobs = cast(Sequence[tuple[SmolVlmNetwork, Tensor]], encoded)
        prompts = [each for network, rows in jobs for each in network.prompts(rows, contexts)]
        turns = [each for network, rows in jobs for each in network._turns_undone(rows)]
        adapters = [network.weights for network, _ in jobs]
        captions = list(map(_turned, self._write(adapters, prompts), turns))
        photos = len(captions) // len(jobs)
        return [captions[at : at + photos] for at in range(0, len(captions), photos)]

    def shares_decoder_with(self, other: Network) -> bool:
        return (
            isinstance(other, SmolVlmNetwork)
            and other.backbone is self.backbone
            and other.takes_questions == self.takes_questions
            and other._shape == self._shape
        )

    def _write(self, adapters: Sequence[Adapter], prompts: Sequence[Prompt]) -> list[Caption]:
        written, _ = generate(self.backbone, adapters, prompts, self.settings.beam)
        return [
            prompt.reading.noted_on(without_loops(to_caption(each, self.backbone.tokenizer.decode)))
            for each, prompt in zip(written, prompts, strict=True)
        ]

    def _turns_undone(self, features: Tensor) -> list[int]:
        if not self.settings.turn_upright:
            return [0] * len(features)
        return features[:, CELLS, 0].long().tolist()

    @property
    def _shape(self) -> tuple[str, int, int, int]:
        chosen = self.settings
        return chosen.instruction, chosen.rank, chosen.first_layer, chosen.beam

    def _pack(self, texts: Sequence[str]) -> Tensor:
        """For each token: its id, its text's number, its place, and how many people wrote that."""
        rows = []
        for number, (text, copies) in enumerate(Counter(texts).items()):
            tokens = [*self.backbone.tokenize(f" {as_sentence(text)}"), self.backbone.end_token]
            kept = enumerate(tokens[: self.most_tokens + 1])
            rows += [(token, number, at, copies) for at, token in kept]
        return torch.tensor(rows)


def _turned(caption: Caption, turns: int) -> Caption:
    """With heatmaps that lie on the photo as it was given, and not as it was encoded."""
    words = tuple(
        word if word.attention is None else replace(word, attention=np.rot90(word.attention, turns))
        for word in caption.words
    )
    return replace(caption, words=words)
