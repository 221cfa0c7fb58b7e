"""Rewrites a graph's 3D convolutions as 2D ones, which ONNX Runtime runs much faster.

Each slice of the output is a 2D convolution whose channels are the input's slices under the kernel.
The stored weights keep their names and shapes.
"""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

_DEPTH_FIRST = [0, 2, 1, 3, 4]
"""Swaps the channels and the slices, and swaps them back."""


def lower_convolutions(graph: onnx.GraphProto) -> None:
    """The graph must list its values' shapes."""
    shapes = {
        value.name: [axis.dim_value for axis in value.type.tensor_type.shape.dim]
        for value in (*graph.input, *graph.value_info, *graph.output)
    } | {stored.name: list(stored.dims) for stored in graph.initializer}
    nodes: list[onnx.NodeProto] = []
    for node in graph.node:
        is_3d = node.op_type == "Conv" and len(shapes[node.input[1]]) == 5
        nodes += _lowered(node, shapes) if is_3d else [node]
    del graph.node[:]
    graph.node.extend(nodes)


def _lowered(node: onnx.NodeProto, shapes: dict[str, list[int]]) -> list[onnx.NodeProto]:
    (maps, weights, *bias), (output,) = node.input, node.output
    _, channels, _, *area = shapes[maps]
    _, outputs, slices, *new_area = shapes[output]
    size, *kernel = shapes[weights][2:]
    given = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    (stride, *strides), (dilation, *dilations) = given["strides"], given["dilations"]
    before, top, left, after, bottom, right = given["pads"]
    under_kernel = stride * np.arange(slices)[:, None] + dilation * np.arange(size)
    nodes: list[onnx.NodeProto] = []

    def add(kind: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(kind, inputs, [f"{output}:{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def constant(*values: int) -> str:
        return add("Constant", value=numpy_helper.from_array(np.array(values, np.int64)))

    maps = add("Transpose", maps, perm=_DEPTH_FIRST)
    maps = add("Pad", maps, constant(0, before, 0, 0, 0, 0, after, 0, 0, 0))
    maps = add("Gather", maps, constant(*under_kernel.ravel()), axis=1)
    maps = add("Reshape", maps, constant(-1, size * channels, *area))
    weights = add("Transpose", weights, perm=_DEPTH_FIRST)
    weights = add("Reshape", weights, constant(outputs, size * channels, *kernel))
    pads = [top, left, bottom, right]
    maps = add("Conv", maps, weights, *bias, strides=strides, dilations=dilations, pads=pads)
    maps = add("Reshape", maps, constant(-1, slices, outputs, *new_area))
    return [*nodes, helper.make_node("Transpose", [maps], [output], perm=_DEPTH_FIRST)]
