"""The language model's frozen weights: their names, and their layers in floats."""

from torch.nn.functional import rms_norm

from qacap.models.runtime.kernels import Linear
from qacap.models.runtime.pretrained import PretrainedWeights

_PREFIX = "model.text_model"
EMBEDDINGS, NORM, HEAD = f"{_PREFIX}.embed_tokens.weight", f"{_PREFIX}.norm.weight", "lm_head"


def layer_matrices(at: int) -> dict[str, list[str]]:
    """Projections that read the same input are joined into one matrix."""
    name = f"{_PREFIX}.layers.{at}"
    return {
        "qkv": [f"{name}.self_attn.{part}_proj" for part in "qkv"],
        "output": [f"{name}.self_attn.o_proj"],
        "gate_and_up": [f"{name}.mlp.gate_proj", f"{name}.mlp.up_proj"],
        "down": [f"{name}.mlp.down_proj"],
    }


def layer_norms(at: int) -> dict[str, str]:
    return {
        "attention_norm": f"{_PREFIX}.layers.{at}.input_layernorm.weight",
        "mlp_norm": f"{_PREFIX}.layers.{at}.post_attention_layernorm.weight",
    }


class LanguageLayer:
    def __init__(self, weights: PretrainedWeights, at: int) -> None:
        self.qkv, self.output, self.gate_and_up, self.down = (
            weights.decoder_linear(*names) for names in layer_matrices(at).values()
        )
        self.attention_norm, self.mlp_norm = (
            _read_norm(weights, name) for name in layer_norms(at).values()
        )


class LanguageModel:
    def __init__(self, weights: PretrainedWeights) -> None:
        # The largest matrix goes first, while there is most memory to convert it in.
        self.head = weights.decoder_linear(HEAD)
        count = weights.config["text_config"]["num_hidden_layers"]
        self.layers = [LanguageLayer(weights, at) for at in range(count)]
        self.norm = _read_norm(weights, NORM)


def _read_norm(weights: PretrainedWeights, name: str) -> Linear:
    scale, epsilon = weights.tensor(name), weights.config["text_config"]["rms_norm_eps"]
    return lambda hidden: rms_norm(hidden, scale.shape, scale, epsilon)
