"""The language model's frozen weights: as layers in floats, or as one 8-bit ONNX graph."""

from pathlib import Path
from typing import Any

from torch import Tensor
from torch.nn.functional import rms_norm

from qacap.models.runtime.int8 import hadamard_matrix
from qacap.models.runtime.kernels import Linear
from qacap.models.runtime.onnx_sessions import compiled, open_session
from qacap.models.runtime.pretrained import PretrainedWeights

_PREFIX = "model.text_model"
EMBEDDINGS, NORM, HEAD = f"{_PREFIX}.embed_tokens.weight", f"{_PREFIX}.norm.weight", "lm_head"

FUNCTIONS = Path(__file__).with_name("layer.onnx.txt")
HEADER = '<ir_version: 11, opset_import: ["" : 23, "com.microsoft" : 1, "qacap" : 1]>'
# Each layer's own inputs, whose names end in its number.
PAST = ("past_keys", "past_values")
UPDATES = ("qkv_down", "qkv_up", "output_down", "output_up")
# Long enough to bridge the gap between two of a token's products.
_SPIN_MICROSECONDS = 200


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


def load_graph(weights: PretrainedWeights) -> Any:
    """A session that gives the `asked` tokens' logits and attention, then each layer's `PAST`.

    Run operation by operation from Python, a token takes three times as long as reading the
    weights. The adapters' matrices are inputs of the graph, so every adapter shares one copy of it.
    """
    config = weights.config["text_config"]
    heads, key_heads = config["num_attention_heads"], config["num_key_value_heads"]
    epsilon = f"epsilon = {config['rms_norm_eps']:.12f}"
    head = _matrix(weights, "head", HEAD)
    constants = head | {"norm": weights.tensor(NORM), "hadamard": hadamard_matrix()}
    inputs = ["float[?,?,?] hidden_0, float[?,?,?] cosines, float[?,?,?] sines"]
    inputs += ["float[?,?,?,?] mask, int64[?] asked, int64[3] by_adapter"]
    outputs, steps = ["float[?,?,?] logits, float[?,?,?,?] looked"], []
    layers = range(config["num_hidden_layers"])
    for at in layers:
        own: dict[str, Tensor] = {}
        for part, names in layer_matrices(at).items():
            own |= _matrix(weights, f"{part}_{at}", *names)
        own |= {f"{part}_{at}": weights.tensor(name) for part, name in layer_norms(at).items()}
        constants |= own
        inputs += [f"float[?,?,?] {name}_{at}" for name in PAST]
        inputs += [f"float[?,?,?] {name}_{at}" for name in UPDATES]
        outputs += [f"float[?,?,?] keys_{at}, float[?,?,?] values_{at}"]
        given = ", ".join([*(f"{name}_{at}" for name in PAST + UPDATES), *own])
        steps += [
            f"hidden_{at + 1}, keys_{at}, values_{at}, looked_{at} = "
            f"qacap.Layer <heads = {heads}, key_heads = {key_heads}, {epsilon}> "
            f"(hidden_{at}, cosines, sines, mask, asked, by_adapter, hadamard, qkv_sizes, {given})"
        ]
    sizes = ", ".join(str(count * config["head_dim"]) for count in (heads, key_heads, key_heads))
    text = f"""{HEADER}
        language_model ({", ".join(inputs)}) => ({", ".join(outputs)})
        <int64[3] qkv_sizes = {{{sizes}}}> {{
            {" ".join(steps)}
            final = Gather <axis = 1> (hidden_{len(layers)}, asked)
            normed = RMSNormalization <{epsilon}> (final, norm)
            logits = qacap.Linear (normed, {", ".join(head)}, hadamard)
            looked = Concat <axis = 1> ({", ".join(f"looked_{at}" for at in layers)})
        }}
        {FUNCTIONS.read_text(encoding="utf-8")}"""
    return open_session(compiled(text, constants), constants, _SPIN_MICROSECONDS)


def _matrix(weights: PretrainedWeights, label: str, *names: str) -> dict[str, Tensor]:
    """In the order in which `Linear` takes them."""
    rounded = weights.balanced_int8(*names)
    return {f"{label}_{part}": rounded[part] for part in ("weight", "scales", "column_scales")}
