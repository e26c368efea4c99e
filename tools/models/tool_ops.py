"""Compares the ops that ONNX Runtime's tools and old exporters write with ONNX Runtime."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from contrib_ops import case, grouped
from op_cases import RANDOM, Case, Inputs, f, i32, main, u8


def with_constants(feed: Callable[[int, int], Inputs], constants: Inputs) -> Any:
    return lambda b, n: feed(b, n) | constants


def scale(name: str, step: float = 0.0371, zero: int = 101) -> Inputs:
    return {f"w_{name}": np.array(step, np.float32), f"w_{name}0": np.array(zero, np.uint8)}


def quantised_cases() -> Iterator[Case]:
    y = scale("y", 0.0593, 90)

    def one(b: int, n: int) -> Inputs:
        return {"x": u8(b, 3, n + 2, 3)} | scale("x") | y

    def two(b: int, n: int) -> Inputs:
        return {"a": u8(b, n, 4)} | scale("a") | {"b": u8(b, n, 4)} | scale("b", 0.0217)

    for op in ("QLinearAdd", "QLinearMul"):
        yield case(op, with_constants(two, y))
    yield case("QLinearConcat", lambda b, n: y | two(b, n), axis=1)
    yield case("QLinearWhere", lambda b, n: {"c": u8(b, n, 4) > 99} | two(b, n) | y)
    yield case("QLinearSigmoid", one)
    yield case("QLinearLeakyRelu", one, alpha=0.2)
    for last in (0, 1):
        yield case("QLinearGlobalAveragePool", one, channels_last=last)
        yield case("QLinearAveragePool", one, kernel_shape=[2, 2], channels_last=last)
    yield case("QLinearSoftmax", with_constants(one, scale("y", 1 / 256, 0)), axis=1, opset=13)
    yield case("NhwcMaxPool", lambda b, n: {"x": u8(b, n + 1, 4, 3)}, kernel_shape=[2, 2])
    yield case("QuantizeLinear", lambda b, n: {"x": f(b, n)} | y)
    yield case("DequantizeLinear", lambda b, n: {"x": u8(b, n)} | y)
    weights = {"w": u8(4, 3, 2, 2)} | scale("w", 0.002) | y
    image = with_constants(lambda b, n: {"x": u8(b, n + 1, 4, 3)} | scale("x"), weights)
    yield case("QLinearConv", image, channels_last=1)
    matrix = {"w": u8(5, 6), "w_scale": f(5) / 200, "w_zero": u8(5), "w_bias": i32(u8(5))}
    for result in ({}, y):
        rows = with_constants(lambda b, n: {"x": u8(n, 6)} | scale("x"), matrix | result)
        yield case("QGemm", rows, transB=1, alpha=0.5)
    shorts = {"w": u8(6, 3).astype(np.int16) * -9}
    yield case("MatMulInteger16", lambda b, n: {"x": u8(n, 6).astype(np.int16)} | shorts)
    cell = {"w": u8(2, 3, 16), "w_r": u8(2, 4, 16), "w_b": f(2, 32)}
    unused: Inputs = dict.fromkeys(["lengths", "h", "c", "p"])
    steps = {"w_s": f(2, 16) / 200, "w_z": np.full((2, 16), 120, np.uint8)}
    steps |= {"w_rs": f(2) / 200, "w_rz": u8(2)}
    # In a batch, ONNX Runtime quantises the state of each thread's rows apart.
    sequence = with_constants(lambda b, n: {"x": f(n, 1, 3)}, cell | unused | steps)
    yield case("DynamicQuantizeLSTM", sequence, 3, hidden_size=4, direction="bidirectional")
    projection = {"w": u8(8, 24), "w_bias": f(24), "w_xs": f() / 99, "w_ws": f() / 99, "mask": None}
    tokens = with_constants(
        lambda b, n: {"x": u8(b, n, 8)}, projection | {"w_x0": u8(), "w_0": u8()}
    )
    yield case("QAttention", tokens, num_heads=2)
    tables = {"kinds": None, "w_words": u8(7, 6), "w_places": u8(20, 6), "w_kinds": None}
    tables |= {"w_gamma": u8(6), "w_beta": u8(6), "mask": None}
    tables |= {f"w_s{i}": None if i == 2 else np.asarray(f() / 50) for i in range(5)}
    tables |= {f"w_z{i}": None if i == 2 else np.asarray(u8()) for i in range(5)}
    ids = with_constants(lambda b, n: {"ids": i32(RANDOM.integers(0, 7, (b, n)))}, tables)
    yield case("QEmbedLayerNormalization", ids, 2)
    for bits, zeros in [(4, None), (4, u8(9, 2)), (8, u8(9, 3)), (2, None)]:

        def picked(b: int, n: int, bits: int = bits, zeros: Any = zeros) -> Inputs:
            rows = RANDOM.integers(-9, 9, (b, n))
            return {"w": u8(9, 6 * bits), "rows": rows, "w_scale": f(9, 3), "w_zero": zeros}

        yield case("GatherBlockQuantized", picked, bits=bits, block_size=16)


def fused_cases() -> Iterator[Case]:
    def image(b: int, n: int, skip: bool = False) -> Inputs:
        z = f(b, 4, n, 3) if skip else None
        return {"x": f(b, 3, n + 1, 4), "w": f(4, 3, 2, 2), "w_bias": f(4), "z": z}

    yield case("FusedConv", partial(image, skip=True), activation="Relu")
    for name, parameters in [
        ("Clip", [0.0, 2.0]),
        ("HardSigmoid", [0.3, 0.4]),
        ("LeakyRelu", [0.2]),
    ]:
        yield case("FusedConv", image, activation=name, activation_params=parameters)
    rows = with_constants(lambda b, n: {"x": f(n, 4)}, {"w": f(4, 3), "w_bias": f(3)})
    yield case("FusedGemm", rows, activation="LeakyRelu", activation_alpha=0.3)
    yield case("TransposeMatMul", lambda b, n: {"x": f(b, 4, n), "w": f(4, 3)}, transA=1)


def expert_cases() -> Iterator[Case]:
    def tokens(b: int, n: int) -> Inputs:
        return {"x": f(b, n, 32), "router": f(b * n, 4)}

    for activation in ("relu", "gelu", "silu", "swiglu"):
        width = 64 if activation == "swiglu" else 32
        extra: dict[str, Any] = {"activation_type": activation, "k": 2}
        if activation == "swiglu":
            extra |= {"swiglu_fusion": 1, "swiglu_limit": 2.0, "activation_beta": 1.0}
            extra |= {"activation_alpha": 1.7, "normalize_routing_weights": 1}
        layers = {
            "w1": f(4, width, 32) / 4,
            "w_b1": f(4, width),
            "w2": f(4, 32, 32),
            "w_b2": f(4, 32),
        }
        yield case("MoE", with_constants(tokens, layers), **extra)
    for bits, block in [(4, 0), (4, 16), (8, 0)]:
        each = (2,) if block else ()
        layers = {"w1": u8(4, 64, 4 * bits), "w_s1": f(4, 64, *each) / 2**bits, "w_b1": f(4, 64)}
        layers |= {"w2": u8(4, 32, 4 * bits), "w_s2": f(4, 32, *each) / 2**bits}
        form = {"expert_weight_bits": bits} | ({"block_size": block} if block else {})
        yield case("QMoE", with_constants(tokens, layers), **extra, **form)


def cache_cases() -> Iterator[Case]:
    def later(b: int, n: int, form: str) -> Inputs:
        feed = grouped(b, n, past=3, form="roomy" if form == "chunk" else "")
        in_bytes, norms = form == "bytes", form == "norms"
        if in_bytes:
            feed |= {k: (feed[k] * 30).astype(np.int8) for k in ("past_k", "past_v")}
        feed |= {f"w_{k}_scale": np.array([0.04], np.float32) if in_bytes else None for k in "kv"}
        feed |= {f"w_{k}_norm": f(16) if norms else None for k in "qk"}
        return feed | {"valid": i32([n] * len(feed["q"])) if form == "chunk" else None}

    heads: dict[str, Any] = {"num_heads": 4, "kv_num_heads": 1, "do_rotary": 1}
    quantised = {
        "k_quant_type": "PER_TENSOR",
        "v_quant_type": "PER_TENSOR",
        "kv_cache_bit_width": 8,
    }
    for form, extra in [("norms", {}), ("chunk", {}), ("bytes", quantised)]:
        yield Case("com.microsoft.GroupQueryAttention", partial(later, form=form), 3, heads | extra)
    shares = heads | {"qk_output": 2}
    yield Case("com.microsoft.GroupQueryAttention", partial(later, form=""), 4, shares)

    def steps(b: int, n: int) -> Inputs:
        return {"x": f(b, 4, n), "w": f(4, 1, 3), "w_bias": f(4), "past": f(b, 4, 2)}

    yield case("CausalConvWithState", steps, 2, activation="silu")

    def linear(b: int, n: int) -> Inputs:
        gates = {"past": f(b, 2, 4, 4), "decay": -np.abs(f(b, n, 2)), "beta": f(b, n, 2) / 9}
        return {name: f(b, n, 8) for name in "qkv"} | gates

    yield case("LinearAttention", linear, 2, q_num_heads=2, kv_num_heads=2)


def old_cases() -> Iterator[Case]:
    def image(b: int, n: int) -> Inputs:
        return {"x": f(b, 3, n + 3, 5)}

    for op in ("Affine", "ScaledTanh", "ParametricSoftplus"):
        yield Case(op, image, 1, {"alpha": 0.7, "beta": 1.3}, 7)
    yield Case("Scale", image, 1, {"scale": 0.7}, 7)
    yield Case("ImageScaler", image, 1, {"scale": 0.7, "bias": [1.0, 2.0, 3.0]}, 7)
    yield Case("Crop", image, 1, {"border": [1, 0, 2, 1]}, 7)
    yield Case(
        "DynamicSlice", with_constants(image, {"w0": i32([0, 1]), "w1": i32([1, 3])}), opset=9
    )
    yield case("ExpandDims", with_constants(image, {"w": i32(-2)}))
    yield case("Trilu", image, upper=0)
    yield case("Pad", with_constants(image, {"w": np.array([0, 1, 0, 2, 0, 0, 1, 0])}))
    yield case("GatherND", with_constants(image, {"w": np.array([[0, 2], [0, 1]])}))
    yield case("GridSample", lambda b, n: image(b, n) | {"grid": f(b, n, 2, 2)})
    yield case("CDist", lambda b, n: {"x": f(n, 4), "y": f(b, 4)}, metric="euclidean")
    yield case("Inverse", lambda b, n: {"x": f(b, n, n) + 4 * np.eye(n, dtype=np.float32)[::-1]})


def form_cases() -> Iterator[Case]:
    yield Case("Det", lambda b, n: {"x": f(b, n, n)})

    def deformed(b: int, n: int) -> Inputs:
        taps = {"offset": f(b, 16, n, 2) * 2, "w_bias": f(6), "mask": f(b, 8, n, 2)}
        return {"x": f(b, 4, n + 1, 4), "w": f(6, 2, 2, 2)} | taps

    yield Case("DeformConv", deformed, 1, {"group": 2, "offset_group": 2, "strides": [1, 2]})
    forms: dict[int, dict[str, Any]] = {
        2: {"group": 2, "pads": [1, 0, 0, 2]},
        7: {"auto_pad": "SAME_UPPER"},
    }
    for filters, extra in forms.items():

        def template(b: int, n: int, filters: int = filters) -> Inputs:
            return {"x": f(b, 2, n + 3, 7), "t": f(filters, 1 if filters == 2 else 2, n, b)}

        yield Case("Conv", template, 1, extra)
    window = {"kernel_shape": [3, 2], "strides": [3, 2]}

    def short(b: int, n: int) -> Inputs:
        return {"x": f(b, 2, b, n + 1)}

    yield Case("MaxPool", short, 2, window)
    for opset in (14, 19):
        for counts in (0, 1):
            yield Case("AveragePool", short, 1, window | {"count_include_pad": counts}, opset)
    cell = {"w": f(1, 12, 2), "w_r": f(1, 12, 3), "w_b": f(1, 24)}
    sequence = with_constants(lambda b, n: {"x": f(n, b, 2)}, cell)
    yield Case("LSTM", sequence, 3, {"hidden_size": 3, "clip": 0.6})
    doubled = {"roi": None, "w": np.array([1, 1, 2, 2], np.float32)}
    pixels = with_constants(lambda b, n: {"x": u8(b, 2, n, 3)}, doubled)
    yield Case("Resize", pixels, 1, {"mode": "linear"})


if __name__ == "__main__":
    groups = [quantised_cases, fused_cases, expert_cases, cache_cases, old_cases, form_cases]
    sys.exit(main([each for group in groups for each in group()], first_number=101))
