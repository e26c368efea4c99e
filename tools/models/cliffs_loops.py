"""Cliffs of recurrent layers and loops."""

import numpy as np
from cliff import Cliff, f


def recurrent(name: str, op: str, gates: int, size: int = 128, batch: int = 1) -> Cliff:
    steps = 1000 * 128 // size // batch
    return Cliff(
        name,
        f"(float[n,b,{size}] x) => (y) {{ y = {op}<hidden_size={size}>(x, w, r, bias) }}",
        lambda n: {"x": f(n, batch, size)},
        (steps, 10 * steps),
        {
            "w": f(1, gates * size, size) / np.float32(size**0.5),
            "r": f(1, gates * size, size) / np.float32(size**0.5),
            "bias": f(1, gates * 2 * size) / 12,
        },
    )


CLIFFS = [
    recurrent("lstm", "LSTM", 4),
    recurrent("lstm_batch", "LSTM", 4, batch=10),
    recurrent("lstm_256", "LSTM", 4, size=256),
    recurrent("lstm_400", "LSTM", 4, size=400),
    recurrent("lstm_wide", "LSTM", 4, size=640),
    recurrent("gru", "GRU", 3),
    Cliff(
        "loop",
        """(int64 trips, float[16] x) => (y) {
          y = Loop(trips, "", x) <body = trip (int64 i, bool go, float[16] a) => (on, b) {
            on = Identity(go)
            s = Add(a, x)
            b = Tanh(s) }> }""",
        lambda n: {"trips": np.array(n), "x": f(16)},
        (3000, 30000),
    ),
    Cliff(
        "loop_until",
        """(float limit, float[16] x) => (y, all) {
          yes = Constant<value = bool {1}>()
          y, all = Loop("", yes, x) <body = trip (int64 i, bool go, float[16] a) => (on, b, top) {
            one = Constant<value = float {1}>()
            b = Add(a, one)
            top = ReduceMax<keepdims = 0>(b)
            on = Less(top, limit) }> }""",
        lambda n: {"limit": np.array(n, np.float32), "x": f(16)},
        (3000, 30000),
    ),
]
