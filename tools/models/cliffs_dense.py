"""Cliffs of ops that should run at the speed of memory, or of the products."""

from typing import Literal

import numpy as np
from cliff import RANDOM, Cliff, f, i64
from harness import Tensors


def regions(count: int) -> Tensors:
    """Small regions, and one that covers the picture."""
    corners = RANDOM.uniform(0, 170, (count, 2))
    boxes = np.concatenate([corners, corners + RANDOM.uniform(4, 28, (count, 2))], axis=1)
    boxes[0] = [0, 0, 199, 199]
    return {
        "x": f(1, 64, 200, 200),
        "boxes": boxes.astype(np.float32),
        "pictures": np.zeros(count, np.int64),
    }


def resize(mode: str) -> Cliff:
    return Cliff(
        f"resize_{mode}",
        f'(float[1,64,h,w] x) => (y) {{ y = Resize<mode="{mode}">(x, "", scales) }}',
        lambda n: {"x": f(1, 64, n, n)},
        (80, 253),
        {"scales": np.array([1, 1, 2, 2], np.float32)},
    )


def product(precision: Literal["fp32", "fp16"]) -> Cliff:
    return Cliff(
        f"product_{precision}",
        "(float[n,64] x) => (y) { a = MatMul(x, w1) b = Relu(a) y = MatMul(b, w2) }",
        lambda n: {"x": f(n, 64)},
        (20000, 200000),
        {"w1": f(64, 160) / 8, "w2": f(160, 64) / 12},
        precision,
    )


CLIFFS = [
    resize("nearest"),
    resize("linear"),
    Cliff(
        "grid_sample",
        "(float[1,32,h,w] x, float[1,h,w,2] grid) => (y) { y = GridSample(x, grid) }",
        lambda n: {"x": f(1, 32, n, n), "grid": f(1, n, n, 2) / 2},
        (128, 405),
    ),
    Cliff(
        "roi_align",
        """(float[1,64,h,w] x, float[n,4] boxes, int64[n] pictures) => (y) {
          y = RoiAlign<output_height=7, output_width=7>(x, boxes, pictures) }""",
        regions,
        (300, 3000),
    ),
    Cliff(
        "col2im",
        "(float[1,288,n] x, int64[2] size) => (y) { y = Col2Im<pads=[1,1,1,1]>(x, size, block) }",
        lambda n: {"x": f(1, 288, n * n), "size": i64(n, n)},
        (128, 405),
        {"block": i64(3, 3)},
    ),
    Cliff(
        "scatter_add",
        """(float[n,64] x, int64[m,1] at, float[m,64] updates) => (y) {
          y = ScatterND<reduction="add">(x, at, updates) }""",
        lambda n: {"x": f(n, 64), "at": RANDOM.permutation(n)[:, None], "updates": f(n, 64)},
        (10000, 100000),
    ),
    Cliff(
        "scatter_elements_add",
        """(float[n] x, int64[m] at, float[m] updates) => (y) {
          y = ScatterElements<reduction="add">(x, at, updates) }""",
        lambda n: {"x": f(n // 10), "at": RANDOM.integers(0, n // 10, n), "updates": f(n)},
        (100000, 1000000),
    ),
    Cliff(
        "group_norm",
        """(float[1,64,h,w] x) => (y) {
          a = Conv(x, w1)
          groups = Reshape(a, grouped)
          normal = InstanceNormalization(groups, ones, zeros)
          shape = Shape(a)
          b = Reshape(normal, shape)
          c = Mul(b, scale)
          d = Add(c, bias)
          y = Conv(d, w2) }""",
        lambda n: {"x": f(1, 64, n, n)},
        (256, 810),
        {
            "w1": f(64, 64, 1, 1) / 8,
            "w2": f(64, 64, 1, 1) / 8,
            "grouped": i64(0, 32, -1),
            "ones": np.ones(32, np.float32),
            "zeros": np.zeros(32, np.float32),
            "scale": f(64, 1, 1),
            "bias": f(64, 1, 1),
        },
    ),
    Cliff(
        "pow",
        "(float[3,h,1920] x) => (y) { y = Pow(x, power) }",
        lambda n: {"x": np.abs(f(3, n, 1920))},
        (1080, 10800),
        {"power": np.array(1 / 2.2, np.float32)},
    ),
    Cliff(
        "wide_pool",
        """(float[1,3,h,w] x) => (y) {
          y = AveragePool<count_include_pad=1, kernel_shape=[31,31], pads=[15,15,15,15]>(x) }""",
        lambda n: {"x": f(1, 3, n, n)},
        (512, 1619),
        opset=18,  # ONNX Runtime's kernel for later ones is far slower.
    ),
    Cliff(
        "grouped_conv",
        "(float[1,128,h,w] x) => (y) { y = Conv<group=32, pads=[1,1,1,1]>(x, weights) }",
        lambda n: {"x": f(1, 128, n, n)},
        (56, 177),
        {"weights": f(128, 4, 3, 3) / 6},
    ),
    Cliff(
        "gram",
        "(float[1,64,n] x) => (y) { t = Transpose<perm=[0,2,1]>(x) y = MatMul(x, t) }",
        lambda n: {"x": f(1, 64, n)},
        (65536, 655360),
    ),
    Cliff(
        "matmul_integer",
        "(uint8[n,768] x, uint8 zero) => (y) { y = MatMulInteger(x, weights, zero) }",
        lambda n: {
            "x": RANDOM.integers(0, 256, (n, 768), np.uint8),
            "zero": np.array(120, np.uint8),
        },
        (128, 1280),
        {"weights": RANDOM.integers(-64, 64, (768, 768), np.int8)},
    ),
    product("fp32"),
    product("fp16"),
]
