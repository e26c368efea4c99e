"""Cliffs of ops that sort, scan, compact or transform whole rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from cliff import RANDOM, Cliff, f, i64
from harness import Tensors


def detections(count: int) -> Tensors:
    """Boxes of 80 classes, of which about one score in 500 passes the threshold."""
    corners = RANDOM.uniform(0, 600, (1, count, 2))
    boxes = np.concatenate([corners, corners + RANDOM.uniform(10, 150, (1, count, 2))], axis=2)
    scores = RANDOM.uniform(0, 1, (1, 80, count)) ** 700
    return {"boxes": boxes.astype(np.float32), "scores": scores.astype(np.float32)}


def crowded(count: int) -> Tensors:
    """The same, but one score in six passes, and so each class keeps as many as it may."""
    tensors = detections(count)
    return tensors | {"scores": (RANDOM.uniform(0, 1, (1, 80, count)) ** 8).astype(np.float32)}


def suppression(name: str, feed: Callable[[int], Tensors]) -> Cliff:
    return Cliff(
        name,
        """(float[1,n,4] boxes, float[1,80,n] scores) => (y) {
          y = NonMaxSuppression(boxes, scores, most, overlap, least) }""",
        feed,
        (8400, 84000),
        {
            "most": i64(300),
            "overlap": np.array([0.5], np.float32),
            "least": np.array([0.25], np.float32),
        },
    )


def spectrum(inputs: Tensors) -> list[Any]:
    """Unless the length is a power of two, ONNX Runtime's error grows with it: 0.2% at 10,007."""
    y = np.fft.fft(inputs["x"].astype(np.float64), axis=1)
    return [np.concatenate([y.real, y.imag], axis=2).astype(np.float32)]


def dft(name: str, lengths: tuple[int, ...]) -> Cliff:
    graph = "(float[1,n,1] x) => (y) { y = DFT(x) }"
    return Cliff(name, graph, lambda n: {"x": f(1, n, 1)}, lengths, exact=spectrum)


def stft(name: str, frame: int, hop: int) -> Cliff:
    window = np.hanning(frame).astype(np.float32)

    def exact(inputs: Tensors) -> list[Any]:
        frames = np.lib.stride_tricks.sliding_window_view(inputs["x"][0, :, 0], frame)[::hop]
        return [spectrum({"x": (frames * window)[..., None]})[0][None, :, : frame // 2 + 1]]

    return Cliff(
        name,
        "(float[1,n,1] x) => (y) { y = STFT(x, hop, window) }",
        lambda n: {"x": f(1, n, 1)},
        (44100, 441000),
        {"hop": np.array(hop), "window": window},
        exact=exact,
    )


def unique(name: str, distinct: int) -> Cliff:
    return Cliff(
        name,
        "(int64[n] x) => (y, at, inverse, counts) { y, at, inverse, counts = Unique(x) }",
        lambda n: {"x": RANDOM.integers(0, distinct, n)},
        (10000, 100000),
    )


def top_k(name: str, k: int) -> Cliff:
    """Of a language model's logits."""
    return Cliff(
        name,
        "(float[1,n] x) => (y, at) { y, at = TopK(x, k) }",
        lambda n: {"x": f(1, n)},
        (50257, 502570),
        {"k": i64(k)},
    )


def top_k_of_rows(name: str, length: int, k: int) -> Cliff:
    return Cliff(
        name,
        "(float[n,m] x) => (y, at) { y, at = TopK(x, k) }",
        lambda n: {"x": f(n, length)},
        (10000, 100000),
        {"k": i64(k)},
    )


def non_zero(name: str, above: float) -> Cliff:
    return Cliff(
        name,
        "(bool[n,m] x) => (y) { y = NonZero(x) }",
        lambda n: {"x": f(n, 320) > above},
        (320, 3200),
    )


CLIFFS = [
    suppression("suppression", detections),
    suppression("crowded_suppression", crowded),
    dft("dft", (1024, 16384, 131072)),
    dft("odd_dft", (999, 1009, 10007)),
    stft("stft", 2048, 512),
    stft("stft_1200", 1200, 300),
    stft("stft_512", 512, 128),
    stft("stft_400", 400, 160),
    stft("stft_20", 20, 5),
    Cliff(
        "unique",
        "(int64[n,3] x) => (y) { y = Unique<axis=0>(x) }",
        lambda n: {"x": RANDOM.integers(0, 30, (n, 3))},
        (10000, 100000),
    ),
    unique("flat_unique", 30000),
    unique("unique_labels", 50),
    top_k("top_k", 50),
    top_k("top_1", 1),
    top_k("top_1000", 1000),
    top_k("top_5000", 5000),
    top_k("top_50000", 50000),
    top_k_of_rows("top_2_of_8", 8, 2),
    top_k_of_rows("top_8_of_64", 64, 8),
    top_k_of_rows("top_1_of_100", 100, 1),
    Cliff(
        "cumsum",
        "(float[1,n] x) => (y) { y = CumSum(x, axis) }",
        lambda n: {"x": np.abs(f(1, n))},
        (50257, 502570),
        {"axis": np.array(1)},
    ),
    non_zero("non_zero", 0),
    non_zero("sparse_non_zero", 3),
    Cliff(
        "compress",
        "(float[n] x, bool[n] keep) => (y) { y = Compress(x, keep) }",
        lambda n: {"x": f(n), "keep": f(n) > 0},
        (100000, 1000000),
    ),
]
