"""Starting ONNX Runtime, with as many threads as torch has and none of its reporting."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qacap.files import short_hash
from qacap.models.runtime.lanes import all_threads

if TYPE_CHECKING:
    from torch import Tensor

# ONNX Runtime reports on its use over the network, unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def compiled(text: str, weights: Mapping[str, "Tensor"]) -> bytes:
    """A model from ONNX's text syntax, with room for `weights`. Importing onnx is slow."""
    import torch

    from qacap.models.runtime.tensor_cache import cached_tensors

    def parse() -> dict[str, "Tensor"]:
        from onnx import TensorProto, helper, inliner, parser

        # ONNX Runtime would otherwise do this at every start, and take twice as long to load.
        model = inliner.inline_local_functions(parser.parse_model(text))
        for name, tensor in weights.items():
            kind = helper.np_dtype_to_tensor_dtype(tensor.numpy().dtype)
            declared = model.graph.initializer.add(name=name, data_type=kind, dims=tensor.shape)
            declared.data_location = TensorProto.EXTERNAL
            declared.external_data.add(key="location", value="memory")
        return {"model": torch.frombuffer(bytearray(model.SerializeToString()), dtype=torch.uint8)}

    shapes = [(name, tensor.dtype, tensor.shape) for name, tensor in weights.items()]
    key = f"graphs/inlined-{short_hash(f'{text} {shapes}')}"
    return cached_tensors(key, parse)["model"].numpy().tobytes()


def open_session(
    model: Path | bytes, weights: Mapping[str, "Tensor"] | None = None, spin_microseconds: int = 0
) -> Any:
    """Load a model. `weights` are its external initializers, which the session copies.

    A thread with no work spins for `spin_microseconds` and then sleeps. Long spins make a busy
    machine many times slower.
    """
    import torch
    from onnxruntime import InferenceSession, OrtValue, SessionOptions

    options = SessionOptions()
    # The language model may load in a lane, but it runs alone.
    options.intra_op_num_threads = all_threads() if weights else torch.get_num_threads()
    # Errors only. It warns at every token that ONNX inferred the wrong length for attention.
    options.log_severity_level = 3
    # The arena keeps the memory that the largest input took. Without it, the language model would
    # spend a third of its time on asking for memory. A pattern only helps shapes that recur.
    options.enable_cpu_mem_arena, options.enable_mem_pattern = bool(weights), False
    options.add_session_config_entry(
        "session.intra_op.allow_spinning", f"{spin_microseconds > 0:d}"
    )
    options.add_session_config_entry("session.intra_op.spin_duration_us", str(spin_microseconds))
    values = {k: OrtValue.ortvalue_from_numpy(v.numpy()) for k, v in (weights or {}).items()}
    if values:
        options.add_external_initializers(list(values), list(values.values()))
    return InferenceSession(model, options, providers=["CPUExecutionProvider"])
