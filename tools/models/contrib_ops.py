"""Compares the com.microsoft ops with ONNX Runtime, over their optional inputs and attributes."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from op_cases import RANDOM, Case, Inputs, f, i32, main, u8


def case(op: str, feed: Callable[..., Inputs], outputs: Any = 1, **attributes: Any) -> Case:
    return Case(f"com.microsoft.{op}", feed, outputs, attributes)


def grouped(b: int, n: int, past: int = 0, form: str = "") -> Inputs:
    b = 1 if past and n > 1 else b  # ONNX Runtime's limit.
    shorter = np.arange(b) if (n == 1 and past) or ("padded" in form and n > 3) else np.zeros(b)
    new = 0 if "shared" in form else n
    room = past + (n if "shared" in form else 0) + (n + 2 if "roomy" in form else 0)
    size = 32 if "partial" in form else 16  # The tables turn 16.
    heads = [f(b, n, 4 * size), f(b, new, size), f(b, new, size)]
    if "packed" in form:
        heads = [f(b, n, 96), None, None]
    cache = [None if "uncached" in form else f(b, 1, room, size) for _ in range(2)]
    return dict(zip(["q", "k", "v", "past_k", "past_v"], heads + cache, strict=True)) | {
        "lengths": i32(n + past - 1 - shorter),
        "total": i32(n + past),
        "w_cos": f(36, 8),
        "w_sin": f(36, 8),
        "at": RANDOM.integers(0, 30, (b, n)) if "positions" in form else None,
        "bias": f(1, 4, n, n + past) if "bias" in form else None,
        "w_sink": f(4) if "sink" in form else None,
    }


def grouped_cases() -> Iterator[Case]:
    for past in (0, 3):
        forms: list[tuple[str, dict[str, Any]]] = [
            ("", {"do_rotary": 0, "scale": 0.4}),
            ("packed", {"rotary_interleaved": 1, "softcap": 2.0}),
            ("", {"local_window_size": 3}),
            ("positions", {}),
            ("bias", {}),
            ("bias", {"softcap": 2.0, "local_window_size": 2}),
            ("shared", {"do_rotary": 0}),
            ("shared", {"local_window_size": 2}),
            ("roomy", {}),
            ("partial", {}),
            ("sink", {}),
            ("", {"smooth_softmax": 1}),
            ("", {"causal": 0}),
        ]
        for form, extra in forms + (
            [] if past else [("padded", {}), ("padded", {"local_window_size": 2}), ("uncached", {})]
        ):
            attributes = {"num_heads": 4, "kv_num_heads": 1, "do_rotary": 1} | extra
            yield case(
                "GroupQueryAttention", partial(grouped, past=past, form=form), 3, **attributes
            )


def mask(form: str, b: int, queries: int, keys: int) -> Any:
    lengths = RANDOM.integers(1, keys + 1, b)
    masks = {
        "lengths": lengths,
        "ends": np.concatenate([lengths, lengths // 2]),
        "keys": np.arange(keys) < lengths[:, None],
        "left": np.arange(keys) >= lengths[:, None] - 1,
        "pairs": RANDOM.integers(0, 3, (b, queries, keys)),
        "column": np.ones((b, 1)),
    }
    return next((i32(value) for name, value in masks.items() if name in form), None)


def multi_head(b: int, n: int, form: str) -> Inputs:
    new, past = n + (2 if "cross" in form else 0), 3 if "past" in form else 0
    heads = [f(b, n, 8), f(b, new, 8), f(b, new, 12 if "wide" in form else 8)]
    if "split" in form:
        heads[1:] = [f(b, 2, new, 4), f(b, 2, new, 4)]
    return dict(zip("qkv", heads, strict=True)) | {
        "w": f(28 if "wide" in form else 24) if "shifted" in form else None,
        "mask": mask(form, b, n, new + past),
        "bias": f(b, 1, n, new + past) if "bias" in form else None,
        "past_k": f(b, 2, past, 4) if past else None,
        "past_v": f(b, 2, past, 4) if past else None,
    }


def projected(b: int, n: int, form: str) -> Inputs:
    past, width = 3 if "past" in form else 0, 28 if "wide" in form else 24
    return {
        "x": f(b, n, 6),
        "w": f(6, width),
        "w_bias": f(width),
        "mask": mask(form, b, n, n + past),
        "past": f(2, b, 2, past, 4) if past else None,
        "bias": f(1, 2, n, n) if "bias" in form else None,
    }


def attention_cases() -> Iterator[Case]:
    shared: list[tuple[str, dict[str, Any]]] = [
        ("", {"scale": 0.3}),
        ("lengths bias", {}),
        ("keys", {"mask_filter_value": -2.0}),
        ("pairs", {}),
        ("past keys", {"unidirectional": 1}),
        ("left", {"unidirectional": 1}),
        ("bias", {"unidirectional": 1, "mask_filter_value": -2.0}),
    ]
    for form, extra in [
        *shared,
        ("cross shifted wide", {}),
        ("cross", {"unidirectional": 1}),
        ("cross past shifted", {"unidirectional": 1}),
        ("cross split shifted", {}),
    ]:
        outputs = 3 if "past" in form else 1
        yield case(
            "MultiHeadAttention", partial(multi_head, form=form), outputs, num_heads=2, **extra
        )
    for form, extra in [
        *shared,
        ("ends", {}),
        ("column", {}),
        ("wide", {"qkv_hidden_sizes": [8, 8, 12]}),
    ]:
        outputs = 2 if "past" in form else 1
        yield case("Attention", partial(projected, form=form), outputs, num_heads=2, **extra)


def rotary_cases() -> Iterator[Case]:
    def feed(b: int, n: int, split: bool, each: bool, table: int = 4) -> Inputs:
        at = RANDOM.integers(0, 30, (b, n) if each else 1)
        x = f(b, 2, n, 8) if split else f(b, n, 16)
        return {"x": x, "at": at, "w_cos": f(64, table), "w_sin": f(64, table)}

    yield case("RotaryEmbedding", partial(feed, split=False, each=False))
    yield case("RotaryEmbedding", partial(feed, split=True, each=True), interleaved=1, scale=2.0)
    for split in (False, True):
        partly = partial(feed, split=split, each=split, table=2)
        yield case("RotaryEmbedding", partly, num_heads=2, rotary_embedding_dim=4)


def embedded(b: int, n: int, form: str) -> Inputs:
    segments = "segments" in form
    return {
        "ids": i32(RANDOM.integers(0, 7, (b, n))),
        "kinds": i32(RANDOM.integers(0, 2, (b, n))) if segments else None,
        "w_words": f(7, 6),
        "w_places": f(20, 6),
        "w_kinds": f(2, 6) if segments else None,
        "w_gamma": f(6),
        "w_beta": f(6),
        "mask": i32(RANDOM.integers(0, 3, (b, n))) if "mask" in form else None,
        "at": i32(RANDOM.integers(0, 20, (1, n))) if "positions" in form else None,
    }


def layer_cases() -> Iterator[Case]:
    def skip(b: int, n: int, weights: int, batch: bool = True) -> Inputs:
        other = f(b, n, 9) if batch else f(n, 9)
        return {"x": f(b, n, 9), "skip": other} | {f"w{i}": f(9) for i in range(weights)}

    for op, most in [("SkipLayerNormalization", 3), ("SkipSimplifiedLayerNormalization", 2)]:
        yield case(op, partial(skip, weights=1, batch=False), epsilon=0.5)
        yield case(op, partial(skip, weights=2))
        yield case(op, partial(skip, weights=most), ["y", "", "", "sum"])
    for form in ("", "segments mask", "positions"):
        yield case("EmbedLayerNormalization", partial(embedded, form=form), 3, epsilon=0.1)
    for op in ("BiasGelu", "FastGelu"):
        yield case(op, lambda b, n: {"x": f(b, n, 9), "w": f(9)})
    for op in ("FastGelu", "Gelu", "QuickGelu"):
        yield case(op, lambda b, n: {"x": f(b, n)})
    yield case("QuickGelu", lambda b, n: {"x": f(b, n)}, alpha=1.0)
    yield case("FusedMatMul", lambda b, n: {"x": f(b, 4, n), "w": f(3, 4)}, transA=1, transB=1)
    yield case("FusedMatMul", lambda b, n: {"x": f(b, n, 4), "w": f(4)}, transB=1, alpha=0.5)
    yield case(
        "FusedMatMul",
        lambda b, n: {"x": f(n, b, 2, 4), "y": f(3, b, 2, 4)},
        transBatchA=1,
        transBatchB=1,
        transB=1,
    )


def quantised_cases() -> Iterator[Case]:
    def packed(b: int, n: int, bits: int, form: str) -> Inputs:
        zeros = {"bytes": u8(5 * -(-3 * bits // 8)), "floats": f(15)}
        return {
            "x": f(b, n, 40),
            "w": u8(5, 3, 2 * bits),
            "w_scale": f(15),
            "w_zero": zeros.get(form),
            "w_groups": i32(RANDOM.integers(0, 3, 40)) if form == "groups" else None,
            "w_bias": None if form else f(5),
        }

    for bits, form in [
        (4, ""),
        (4, "bytes"),
        (4, "floats"),
        (4, "groups"),
        (8, ""),
        (8, "bytes"),
        (2, ""),
        (2, "bytes"),
    ]:
        feed = partial(packed, bits=bits, form=form)
        yield case("MatMulNBits", feed, K=40, N=5, bits=bits, block_size=16)

    # ONNX Runtime saturates sums of products with signed bytes that are larger than these.
    signed = (u8(12, 5) // 2).astype(np.int8) - 64
    dynamic: list[Inputs] = [
        {"w": u8(12, 5), "w_scale": f(5), "w_zero": u8(5), "w_bias": f(5)},
        {"w": signed, "w_scale": f(1)},
    ]
    for weights in dynamic:
        yield case(
            "DynamicQuantizeMatMul", partial(lambda b, n, w: {"x": f(b, n, 12)} | w, w=weights)
        )
    static: list[Inputs] = [
        {"w": u8(12, 5), "w_a": f(1), "w_b": f(5), "w_a0": u8(1), "w_b0": u8(5), "w_bias": f(5)},
        {"w": signed, "w_a": f(1), "w_b": f(1)},
    ]
    for weights in static:
        yield case(
            "MatMulIntegerToFloat", partial(lambda b, n, w: {"x": u8(b, n, 12)} | w, w=weights)
        )


if __name__ == "__main__":
    groups = [grouped_cases, attention_cases, rotary_cases, layer_cases, quantised_cases]
    sys.exit(main([each for group in groups for each in group()]))
