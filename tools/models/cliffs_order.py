"""Cliffs of ops that sort, scan, compact or transform whole rows."""

import numpy as np
from cliff import RANDOM, Cliff, f, i64
from harness import Tensors


def detections(count: int) -> Tensors:
    """Boxes of 80 classes, of which about one score in 500 passes the threshold."""
    corners = RANDOM.uniform(0, 600, (1, count, 2))
    boxes = np.concatenate([corners, corners + RANDOM.uniform(10, 150, (1, count, 2))], axis=2)
    scores = RANDOM.uniform(0, 1, (1, 80, count)) ** 700
    return {"boxes": boxes.astype(np.float32), "scores": scores.astype(np.float32)}


CLIFFS = [
    Cliff(
        "suppression",
        """(float[1,n,4] boxes, float[1,80,n] scores) => (y) {
          y = NonMaxSuppression(boxes, scores, most, overlap, least) }""",
        detections,
        (8400, 84000),
        {"most": i64(300), "overlap": np.float32([0.5]), "least": np.float32([0.25])},
    ),
    Cliff(
        "dft",
        "(float[1,n,1] x) => (y) { y = DFT(x) }",
        lambda n: {"x": f(1, n, 1)},
        (1024, 16384),
    ),
    Cliff(
        "stft",
        "(float[1,n,1] x) => (y) { y = STFT(x, hop, window) }",
        lambda n: {"x": f(1, n, 1)},
        (44100, 441000),
        {"hop": np.array(512), "window": np.hanning(2048).astype(np.float32)},
    ),
    Cliff(
        "unique",
        "(int64[n,3] x) => (y) { y = Unique<axis=0>(x) }",
        lambda n: {"x": RANDOM.integers(0, 30, (n, 3))},
        (10000, 100000),
    ),
    Cliff(
        "top_k",
        "(float[1,n] x) => (y, at) { y, at = TopK(x, k) }",
        lambda n: {"x": f(1, n)},
        (50257, 502570),
        {"k": i64(50)},
    ),
]
