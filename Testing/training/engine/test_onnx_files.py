import onnx
import onnxruntime
import pytest
import torch
from torch import nn

from planelocalizer_training.engine.onnx_files import export, load_weights
from PlaneLocalizerLib.model.store import choose_model


def kernel_axes(path):
    """Of each convolution in a graph."""
    nodes = [node for node in onnx.load(path).graph.node if node.op_type == "Conv"]
    return [len(a.ints) for node in nodes for a in node.attribute if a.name == "strides"]


def test_3d_convolutions_are_exported_as_2d_ones_with_the_same_values_and_weights(tmp_path):
    def network(seed):
        torch.manual_seed(seed)
        return nn.Sequential(
            nn.Conv3d(2, 3, 4, 2, 1, bias=False),
            nn.Conv3d(3, 4, (3, 2, 1), (1, 2, 3), (2, 1, 0), dilation=(2, 1, 1)),
            nn.Conv3d(4, 5, 3, (2, 1, 1), (0, 1, 2)),
            nn.Conv3d(5, 2, 1),
        )

    original, again, path = network(0), network(1), tmp_path / "network.onnx"
    images = torch.randn(3, 2, 17, 12, 15)
    export(original, {"images": images[:2]}, path)
    load_weights(again, path)
    [exported] = onnxruntime.InferenceSession(path).run(None, {"images": images.numpy()})
    assert kernel_axes(path) == [2] * 4
    torch.testing.assert_close(torch.tensor(exported), again(images), atol=1e-5, rtol=0)
    torch.testing.assert_close(again(images), original(images), atol=2e-3, rtol=0)


@pytest.mark.parametrize("anatomy", ["fetal-brain", "uterus"])
def test_the_built_in_detectors_have_no_3d_convolution(anatomy):
    for name in ("coarse", "fine"):
        assert max(kernel_axes(choose_model(anatomy).folder / f"{name}.onnx")) == 2
