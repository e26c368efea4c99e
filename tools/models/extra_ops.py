"""Compares ops that ONNX's node tests leave out, or try at one size, with ONNX Runtime.

Each model has dynamic dims, and is compiled once. Arguments go to `weft compile`.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from harness import Tensors, WeftError, compare, reference, weft

RANDOM = np.random.default_rng(0)
# An op, its inputs for a batch and a length, its outputs and its attributes. An input that is None
# is omitted, and one whose name starts with "w" is a constant.
Case = tuple[str, Callable[[int, int], dict[str, Any]], int, dict[str, Any]]
SIZES = [(2, 5), (3, 1), (1, 19)]


def f(*shape: int) -> Any:
    return RANDOM.standard_normal(shape, dtype=np.float32)


def u8(*shape: int) -> Any:
    return RANDOM.integers(0, 256, shape, dtype=np.uint8)


def i32(value: Any) -> Any:
    return np.array(value, np.int32)


def grouped(b: int, n: int, past: int, packed: bool) -> dict[str, Any]:
    b = 1 if past and n > 1 else b  # ONNX Runtime's limit.
    lengths = i32([n + past - 1 - (i if n == 1 and past else 0) for i in range(b)])
    heads = [f(b, n, 128), None, None] if packed else [f(b, n, 64), f(b, n, 32), f(b, n, 32)]
    inputs = dict(zip("qkv", heads, strict=True))
    inputs |= {"past_k": f(b, 2, past, 16), "past_v": f(b, 2, past, 16), "lengths": lengths}
    return inputs | {"total": i32(n + past), "w_cos": f(64, 8), "w_sin": f(64, 8)}


def attention_cases() -> Iterator[Case]:
    heads = {"num_heads": 4, "kv_num_heads": 2}
    forms: list[tuple[int, bool, dict[str, Any]]] = [
        (0, False, {"do_rotary": 1}),
        (7, True, {"do_rotary": 1, "rotary_interleaved": 1, "softcap": 2.0}),
        (7, False, {"do_rotary": 1, "local_window_size": 3}),
    ]
    for past, packed, extra in forms:

        def feed(b: int, n: int, past: int = past, packed: bool = packed) -> dict[str, Any]:
            return grouped(b, n, past, packed)

        yield "com.microsoft.GroupQueryAttention", feed, 3, heads | extra
    yield (
        "com.microsoft.MultiHeadAttention",
        lambda b, n: (
            {"q": f(b, n, 24), "k": f(b, n, 24), "v": f(b, n, 24), "w": f(72)}
            | {"mask": i32(np.arange(n + 3) < np.arange(b)[:, None] + 2), "bias": f(1, 3, n, n + 3)}
            | {"past_k": f(b, 3, 3, 8), "past_v": f(b, 3, 3, 8)}
        ),
        3,
        {"num_heads": 3, "unidirectional": 1},
    )
    yield (
        "com.microsoft.Attention",
        lambda b, n: {"x": f(b, n, 8), "w": f(8, 24), "w_bias": f(24), "lengths": i32([n] * b)},
        1,
        {"num_heads": 2},
    )
    yield (
        "com.microsoft.RotaryEmbedding",
        lambda b, n: {"x": f(b, n, 32), "at": np.array([b]), "w_cos": f(64, 4), "w_sin": f(64, 4)},
        1,
        {"num_heads": 2, "rotary_embedding_dim": 8},
    )


def layer_cases() -> Iterator[Case]:
    for op in ("SkipLayerNormalization", "SkipSimplifiedLayerNormalization"):
        yield (
            f"com.microsoft.{op}",
            lambda b, n: {"x": f(b, n, 9), "skip": f(b, n, 9), "w": f(9), "w_bias": f(9)},
            1,
            {},
        )
    yield "SimplifiedLayerNormalization", lambda b, n: {"x": f(b, n, 9), "w": f(9)}, 1, {}
    for op in ("BiasGelu", "FastGelu"):
        yield f"com.microsoft.{op}", lambda b, n: {"x": f(b, n, 9), "w": f(9)}, 1, {}
    for op in ("Gelu", "QuickGelu"):
        yield f"com.microsoft.{op}", lambda b, n: {"x": f(b, n)}, 1, {}
    yield (
        "com.microsoft.MatMulNBits",
        lambda b, n: {"x": f(b, n, 72), "w": u8(37, 3, 16), "w_scale": f(111), "w_zero": u8(74)},
        1,
        {"K": 72, "N": 37, "bits": 4, "block_size": 32},
    )
    yield (
        "com.microsoft.DynamicQuantizeMatMul",
        lambda b, n: {"x": f(b, n, 40), "w": u8(40, 37), "w_scale": f(37), "w_zero": u8(37)},
        1,
        {},
    )


def standard_cases() -> Iterator[Case]:
    for op, gates, extra in [
        ("RNN", 1, {}),
        ("GRU", 3, {"linear_before_reset": 1}),
        ("LSTM", 4, {}),
    ]:

        def feed(b: int, n: int, size: int = 5 * gates) -> dict[str, Any]:
            weights = {"w": f(2, size, 3), "w_r": f(2, size, 5) / 2, "w_b": f(2, 2 * size)}
            lengths = i32(RANDOM.integers(1, n + 1, b))
            return {"x": f(n, b, 3), **weights, "lengths": lengths, "h": f(2, b, 5)}

        yield op, feed, 2, {"hidden_size": 5, "direction": "bidirectional"} | extra
    yield (
        "NonMaxSuppression",
        lambda b, n: (
            {"boxes": f(b, 20 * n, 4), "scores": f(b, 3, 20 * n), "most": np.array([n * 9])}
            | {"overlap": np.array([0.3], np.float32), "least": np.array([b - 1], np.float32)}
        ),
        1,
        {},
    )
    yield (
        "TopK",
        lambda b, n: {"x": f(b, 50 * n, 2).round(), "k": np.array([7 * n])},
        2,
        {"axis": 1},
    )
    yield "Unique", lambda b, n: {"x": f(b, 9 * n).round()}, 4, {"sorted": 0}
    yield "NonZero", lambda b, n: {"x": f(b, n, 3).round() * (b - 1)}, 1, {}
    yield (
        "Einsum",
        lambda b, n: {"x": f(b, n, 3, 3), "y": f(n, b, 4)},
        1,
        {"equation": "abii,bak->kia"},
    )
    yield (
        "GridSample",
        lambda b, n: {"x": f(b, 3, n + 1, 6), "grid": f(b, n, 4, 2) * 2},
        1,
        {"mode": "cubic", "padding_mode": "reflection"},
    )
    yield (
        "RoiAlign",
        lambda b, n: {
            "x": f(b, 3, 9, 12),
            "boxes": np.sort(f(n, 4) * 4 + 5),
            "at": np.arange(n) % b,
        },
        1,
        {"output_height": 2, "output_width": 3},
    )
    yield (
        "Slice",
        lambda b, n: (
            {"x": f(b, n), "from": np.array([-2]), "to": np.array([(b - 2) * (2**63 - 1)])}
            | {"w_axes": np.array([1]), "step": np.array([2 * b - 3])}
        ),
        1,
        {},
    )


def write_model(case: Case, samples: list[dict[str, Any]], path: Path) -> None:
    """A dim is dynamic if it differs between the samples."""
    name, _, outputs, attributes = case
    make = onnx.helper
    inputs, constants = [], []
    for key, value in samples[0].items():
        if key.startswith("w"):
            constants.append(onnx.numpy_helper.from_array(value, key))
        elif value is not None:
            sizes = zip(*(sample[key].shape for sample in samples), strict=True)
            dims = [s[0] if len(set(s)) == 1 else f"n{s}" for s in sizes]
            kind = make.np_dtype_to_tensor_dtype(value.dtype)
            inputs.append(make.make_tensor_value_info(key, kind, dims))
    domain, _, op = name.rpartition(".")
    operands = ["" if value is None else key for key, value in samples[0].items()]
    results = [f"y{i}" for i in range(outputs)]
    node = make.make_node(op, operands, results, domain=domain, **attributes)
    ports = [make.make_empty_tensor_value_info(result) for result in results]
    opsets = [make.make_opsetid("", 20), make.make_opsetid("com.microsoft", 1)]
    graph = make.make_graph([node], op, inputs, ports, constants)
    onnx.save(make.make_model(graph, opset_imports=opsets, ir_version=10), path)


def check(case: Case, folder: Path) -> None:
    samples = [case[1](*size) for size in SIZES]
    write_model(case, samples, folder / "op.onnx")
    weft("compile", folder / "op.onnx", "-o", folder / "op.weft", *sys.argv[1:])
    session = reference(folder / "op.onnx", optimise=False)
    for sample in samples:
        inputs: Tensors = {port.name: sample[port.name] for port in session.get_inputs()}
        compare(folder / "op.weft", session, inputs)


def main() -> int:
    cases = [*attention_cases(), *layer_cases(), *standard_cases()]
    failed = 0
    for case in cases:
        try:
            with tempfile.TemporaryDirectory() as folder:
                check(case, Path(folder))
        except WeftError as problem:
            print(f"FAIL  {case[0]} {case[3]}: {problem}", flush=True)
            failed += 1
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
