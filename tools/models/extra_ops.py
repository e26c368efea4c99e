"""Compares ops that ONNX's node tests leave out, or try at one size, with ONNX Runtime."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from op_cases import RANDOM, Case, Inputs, f, i32, main, u8


def standard_cases() -> Iterator[Case]:
    for op, gates, extra in [
        ("RNN", 1, {}),
        ("GRU", 3, {"linear_before_reset": 1}),
        ("LSTM", 4, {}),
    ]:

        def feed(b: int, n: int, size: int = 5 * gates) -> Inputs:
            weights = {"w": f(2, size, 3), "w_r": f(2, size, 5) / 2, "w_b": f(2, 2 * size)}
            lengths = i32(RANDOM.integers(0, n + 1, b))
            return {"x": f(n, b, 3), **weights, "lengths": lengths, "h": f(2, b, 5)}

        yield Case(op, feed, 2, {"hidden_size": 5, "direction": "bidirectional"} | extra)
    yield Case(
        "NonMaxSuppression",
        lambda b, n: (
            {"boxes": f(b, 20 * n, 4), "scores": f(b, 3, 20 * n), "most": np.array([n * 9])}
            | {"overlap": np.array([0.3], np.float32), "least": np.array([b - 1], np.float32)}
        ),
        1,
        {},
    )
    yield Case(
        "TopK",
        lambda b, n: {"x": f(b, 50 * n, 2).round(), "k": np.array([7 * n])},
        2,
        {"axis": 1},
    )
    yield Case("Unique", lambda b, n: {"x": f(b, 9 * n).round()}, 4, {"sorted": 0})
    yield Case("NonZero", lambda b, n: {"x": f(b, n, 3).round() * (b - 1)}, 1, {})
    yield Case(
        "Einsum",
        lambda b, n: {"x": f(b, n, 3, 3), "y": f(n, b, 4)},
        1,
        {"equation": "abii,bak->kia"},
    )
    yield Case(
        "GridSample",
        lambda b, n: {"x": f(b, 3, n + 1, 6), "grid": f(b, n, 4, 2) * 2},
        1,
        {"mode": "cubic", "padding_mode": "reflection"},
    )
    yield Case(
        "RoiAlign",
        lambda b, n: {
            "x": f(b, 3, 9, 12),
            "boxes": np.sort(f(n, 4) * 4 + 5),
            "at": np.arange(n) % b,
        },
        1,
        {"output_height": 2, "output_width": 3},
    )
    yield Case(
        "Slice",
        lambda b, n: (
            {"x": f(b, n), "from": np.array([-2]), "to": np.array([(b - 2) * (2**63 - 1)])}
            | {"w_axes": np.array([1]), "step": np.array([2 * b - 3])}
        ),
        1,
        {},
    )


def untested_cases() -> Iterator[Case]:
    """Ops whose node tests Debian lacks, or has only in opsets that Weft does not read."""
    for op in ("Gelu", "GlobalAveragePool", "GlobalMaxPool", "Selu", "Softplus", "Softsign"):
        yield Case(op, lambda b, n: {"x": 3 * f(b, 2, n)})
    for op in ("OptionalGetElement", "OptionalHasElement"):
        yield Case(op, lambda b, n: {"x": f(b, n)})
    yield Case("Not", lambda b, n: {"x": f(b, n) > 0})
    yield Case("InstanceNormalization", lambda b, n: {"x": f(b, 2, n), "w": f(2), "w_bias": f(2)})
    for op in ("BitwiseAnd", "BitwiseOr", "BitwiseXor"):
        yield Case(op, lambda b, n: {"x": u8(b, n), "y": u8(n)})
    yield Case("BitwiseNot", lambda b, n: {"x": u8(b, n)})
    yield Case("BitCast", lambda b, n: {"x": f(b, n)}, 1, {"to": 6}, opset=26)
    yield Case("Mish", lambda b, n: {"x": 9 * f(b, n)})
    yield Case("Swish", lambda b, n: {"x": f(b, n)}, 1, {"alpha": 0.5}, opset=24)
    yield Case("CumProd", lambda b, n: {"x": f(b, n), "w": i32(1)}, 1, {"reverse": 1}, opset=26)
    yield Case("AffineGrid", lambda b, n: {"x": f(2, 2, 3), "w": np.array([2, 1, 3, 4])})
    yield Case("CenterCropPad", lambda b, n: {"x": f(b, n), "w": np.array([2, 4])})
    yield Case(
        "Col2Im", lambda b, n: {"x": f(b, 8, 6), "w": np.array([3, 4]), "w_2": np.array([2, 2])}
    )
    yield Case("GlobalLpPool", lambda b, n: {"x": f(b, 2, n, 3)}, 1, {"p": 3})
    yield Case("LpPool", lambda b, n: {"x": f(b, 2, n + 2)}, 1, {"kernel_shape": [3]})
    yield Case("LpNormalization", lambda b, n: {"x": f(b, n)}, 1, {"p": 1})
    yield Case(
        "GroupNormalization",
        lambda b, n: {"x": f(b, 6, n), "w": f(6), "w_bias": f(6)},
        1,
        {"num_groups": 2},
        opset=21,
    )
    yield Case("RMSNormalization", lambda b, n: {"x": f(b, n, 9), "w": f(9)}, opset=23)
    yield Case("SimplifiedLayerNormalization", lambda b, n: {"x": f(b, n, 9), "w": f(9)})
    yield Case(
        "Attention",
        lambda b, n: {"q": f(b, 4, n, 8), "k": f(b, 2, n, 8), "v": f(b, 2, n, 6), "mask": f(n, n)},
        1,
        {"is_causal": 1},
        opset=23,
    )
    yield Case(
        "RotaryEmbedding",
        lambda b, n: {"x": f(b, 2, n, 8), "cos": f(b, n, 4), "sin": f(b, n, 4)},
        opset=23,
    )
    yield Case(
        "TensorScatter",
        lambda b, n: {"cache": f(b, n + 4, 2), "x": f(b, n, 2), "at": np.arange(b) + 1},
        opset=24,
    )
    yield Case(
        "CausalConvWithState",
        lambda b, n: {"x": f(b, 3, n), "w": f(3, 1, 4), "w_bias": f(3), "past": f(b, 3, 3)},
        2,
        {"activation": "silu"},
        opset=27,
    )
    yield Case(
        "LinearAttention",
        lambda b, n: (
            {"q": f(b, n, 8), "k": f(b, n, 8) / 3, "v": f(b, n, 8), "past": f(b, 2, 4, 4)}
            | {"decay": -abs(f(b, n, 2)), "beta": abs(f(b, n, 2)) / 3}
        ),
        2,
        {"q_num_heads": 2, "kv_num_heads": 2},
        opset=27,
    )


def size_cases() -> Iterator[Case]:
    for scale in (0.1, 0.3, 0.7, 1.1, 1.3, 2.6):
        scales = np.array([1, 1, scale], np.float32)

        def signal(b: int, n: int, scales: Any = scales) -> Inputs:
            return {"x": f(b, 1, 10 * n), "roi": None, "w": scales}

        yield Case("Resize", signal, 1, {"mode": "linear"})
    for stride, dilation, pads in [(2, 1, [0, 0]), (3, 2, [1, 2]), (4, 2, [0, 1]), (6, 1, [1, 0])]:
        attributes = {"strides": [stride], "dilations": [dilation], "pads": pads, "group": 2}
        yield Case(
            "ConvTranspose",
            lambda b, n: {"x": f(b, 4, n + 1), "w": f(4, 3, 4), "w_bias": f(6)},
            1,
            attributes | {"output_padding": [1]},
        )


if __name__ == "__main__":
    sys.exit(main([*standard_cases(), *untested_cases(), *size_cases()]))
