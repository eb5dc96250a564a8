"""Rewrite the exported network's first layer, so that OpenCV gives the same answers sooner."""

from pathlib import Path

import onnx
from onnx import helper, numpy_helper


def take_blocks(path: Path) -> None:
    """Make the network take each 2 x 2 block of its padded input as four channels.

    OpenCV works on eight channels at a time, so a layer with two costs as much as one with eight.
    A 4 x 4 kernel that moves by two pixels is the same as a 2 x 2 kernel that moves by one block.
    """
    model = onnx.load(path)
    first = model.graph.node[0]
    stored = next(one for one in model.graph.initializer if one.name == first.input[1])
    kernels = numpy_helper.to_array(stored).reshape(-1, 2, 2, 2, 2, 2)
    kernels = kernels.transpose(0, 1, 3, 5, 2, 4).reshape(-1, 8, 2, 2)
    stored.CopyFrom(numpy_helper.from_array(kernels, stored.name))
    first.CopyFrom(helper.make_node("Conv", first.input, first.output, kernel_shape=(2, 2)))
    model.graph.input[0].type.tensor_type.shape.dim[1].dim_value = 8
    onnx.save(model, path)
