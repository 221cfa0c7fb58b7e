"""Writes networks as ONNX graphs, and reads their weights back. The graph is the only copy."""

import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxscript.optimizer import remove_unused_nodes
from torch import Tensor, nn

from PlaneLocalizerLib.support.errors import InputError

from .checkpoints import with_current_names
from .onnx_convolutions import lower_convolutions

OPSET = 18
"""Within reach of the last ONNX Runtime with wheels for Intel Macs, where Slicer runs as x86."""
_HALF = ":half"


def export(network: nn.Module, inputs: dict[str, Tensor], path: Path) -> None:
    """Export for any batch size, with kernels stored as 16-bit floats."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    batch = torch.export.Dim("batch")
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.cpu().eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            dynamic_shapes=[{0: batch}] * len(inputs),
            opset_version=OPSET,
            optimize=False,  # It would merge the batch norms away, and training needs them.
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # A 3D convolution without a bias is exported with zeros of the wrong shape for one.
    for node in model.graph.node:
        if node.op_type == "Conv" and not node.input[-1].endswith(("weight", "bias")):
            del node.input[2:]
    remove_unused_nodes(model)
    lower_convolutions(model.graph)
    _compact(model.graph)
    onnx.save(model, path)


def _compact(graph: onnx.GraphProto) -> None:
    # The exporter notes its stack traces, with the paths of the machine that it ran on.
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del item.metadata_props[:]
    del graph.value_info[:]
    for stored in graph.initializer:
        if len(stored.dims) > 1 and stored.name.endswith("weight"):
            name, values = stored.name, numpy_helper.to_array(stored).astype(np.float16)
            stored.CopyFrom(numpy_helper.from_array(values, name + _HALF))
            graph.node.insert(
                0, helper.make_node("Cast", [stored.name], [name], to=onnx.TensorProto.FLOAT)
            )


def load_weights(network: nn.Module, path: Path) -> None:
    stored = {
        tensor.name.removesuffix(_HALF): torch.tensor(numpy_helper.to_array(tensor))
        for tensor in onnx.load(path).graph.initializer
    }
    stored, weights = with_current_names(stored), network.state_dict()
    for name, values in weights.items():
        if values.is_floating_point():
            if name not in stored or stored[name].shape != values.shape:
                raise InputError(
                    f"{path} has another network than the recipe and genotype describe."
                )
            weights[name] = stored[name]
    network.load_state_dict(weights)
