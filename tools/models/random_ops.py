"""Compares Weft with ONNX Runtime on windows, resizing and padding, with random attributes.

Usage: random_ops.py [FIRST_SEED [COUNT]]. Each seed is one model, run at three shapes.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import onnx
from harness import WeftError, compare, reference

CHANNELS = 12
# An op, its inputs after the first, and its attributes.
Case = tuple[str, list[Any], dict[str, Any]]


def window(random: Random, dilate: bool) -> dict[str, Any]:
    kernel = [random.randint(1, 4) for _ in range(2)]
    attributes: dict[str, Any] = {
        "kernel_shape": kernel,
        "strides": [random.randint(1, 3) for _ in kernel],
    }
    if random.random() < 0.3:
        # ONNX Runtime departs from the specification where a stride is above the window.
        attributes["strides"] = [
            min(pair) for pair in zip(attributes["strides"], kernel, strict=True)
        ]
        attributes["auto_pad"] = random.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])
    else:
        attributes["pads"] = [random.randrange(size) for size in kernel * 2]
        if dilate:
            attributes["dilations"] = [random.randint(1, 2) for _ in kernel]
    return attributes


def weights(random: Random, *shape: int) -> Any:
    return np.random.default_rng(random.getrandbits(32)).standard_normal(shape, dtype=np.float32)


def convolution(random: Random) -> Case:
    attributes = window(random, dilate=True)
    groups = attributes["group"] = random.choice([1, 1, 3, CHANNELS])
    filters = random.choice([1, 2, 9])
    kernel = attributes["kernel_shape"]
    bias = weights(random, groups * filters)
    if random.random() < 0.5:
        return (
            "Conv",
            [weights(random, groups * filters, CHANNELS // groups, *kernel), bias],
            attributes,
        )
    if "pads" in attributes:
        attributes["output_padding"] = [random.randrange(s) for s in attributes["strides"]]
    return "ConvTranspose", [weights(random, CHANNELS, filters, *kernel), bias], attributes


def pooling(random: Random) -> Case:
    attributes = window(random, dilate=True)
    if "pads" in attributes:
        attributes["ceil_mode"] = random.randint(0, 1)
    if random.random() < 0.4:
        return "MaxPool", [], attributes
    return "AveragePool", [], attributes | {"count_include_pad": random.randint(0, 1)}


def resize(random: Random) -> Case:
    attributes = {
        "mode": random.choice(["nearest", "nearest", "linear", "cubic"]),
        "coordinate_transformation_mode": random.choice(
            [
                "half_pixel",
                "half_pixel_symmetric",
                "pytorch_half_pixel",
                "align_corners",
                "asymmetric",
            ]
        ),
        "nearest_mode": random.choice(["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]),
    }
    if random.random() < 0.5:
        scales = [1, 1] + [random.choice([0.5, 0.7, 1, 1.5, 2, 3]) for _ in range(2)]
        return "Resize", [None, np.array(scales, np.float32)], attributes
    sizes = np.array([2, CHANNELS, random.randint(1, 40), random.randint(1, 40)])
    return "Resize", [None, None, sizes], attributes


def padding(random: Random) -> Case:
    mode = random.choice(["constant", "edge", "reflect", "wrap"])
    amounts = [random.randint(-2 if mode == "constant" else 0, 3) for _ in range(4)]
    return "Pad", [np.array([0, 0, *amounts[:2], 0, 0, *amounts[2:]])], {"mode": mode}


def regions(random: Random) -> Case:
    corners = np.abs(weights(random, 7, 2)) * 9 - 2
    boxes = np.concatenate([corners, corners + weights(random, 7, 2) ** 2 * 12], axis=1)
    attributes = {
        "mode": random.choice(["avg", "max"]),
        "coordinate_transformation_mode": random.choice(["half_pixel", "output_half_pixel"]),
        "sampling_ratio": random.choice([0, 0, 2]),
        "output_height": random.randint(1, 4),
        "output_width": random.randint(1, 4),
    }
    return "RoiAlign", [boxes, np.arange(7) % 2], attributes


def write_model(case: Case, path: Path) -> None:
    op, constants, attributes = case
    names = ["" if value is None else f"c{i}" for i, value in enumerate(constants)]
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node(op, ["x", *names], ["y"], **attributes)],
        op,
        [
            onnx.helper.make_tensor_value_info(
                "x", onnx.TensorProto.FLOAT, ["n", CHANNELS, "h", "w"]
            )
        ],
        [onnx.helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [onnx.numpy_helper.from_array(v, n) for n, v in zip(names, constants, strict=True) if n],
    )
    opsets = [onnx.helper.make_opsetid("", 19)]
    onnx.save(onnx.helper.make_model(graph, opset_imports=opsets, ir_version=9), path)


def main() -> int:
    first = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 100
    makers: list[Callable[[Random], Case]] = [
        convolution,
        pooling,
        resize,
        resize,
        padding,
        regions,
    ]
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        for seed in range(first, first + count):
            random = Random(seed)
            case = makers[seed % len(makers)](random)
            write_model(case, path)
            session = reference(path, optimise=False)
            shapes = [(2, CHANNELS, random.randint(8, 30), random.randint(8, 30)) for _ in range(3)]
            try:
                for shape in shapes:
                    compare(path, session, {"x": weights(random, *shape)})
            except WeftError as problem:
                print(f"FAIL  seed {seed}, {case[0]} {case[2]} at {shape}: {problem}", flush=True)
                failed += 1
    print(f"{count - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
