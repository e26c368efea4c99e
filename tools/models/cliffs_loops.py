"""Cliffs of recurrent layers and loops."""

import numpy as np
from cliff import Cliff, f


def recurrent(op: str, gates: int) -> Cliff:
    return Cliff(
        op.lower(),
        f"(float[n,1,128] x) => (y) {{ y = {op}<hidden_size=128>(x, w, r, b) }}",
        lambda n: {"x": f(n, 1, 128)},
        (1000, 10000),
        {
            "w": f(1, gates * 128, 128) / 12,
            "r": f(1, gates * 128, 128) / 12,
            "b": f(1, gates * 256) / 12,
        },
    )


CLIFFS = [
    recurrent("LSTM", 4),
    recurrent("GRU", 3),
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
]
