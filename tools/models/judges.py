"""How near a result is to ONNX Runtime's, for models that magnify rounding.

Such a model differs as much from itself, when ONNX Runtime's optimiser changes the order of its
sums. So each is judged by what its user hears or ranks, against that spread.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from harness import Tensors, reference

# Weft and ONNX Runtime differ in more of their roundings than two runs of ONNX Runtime do.
SPREADS = 2


def aligned(a: Any, b: Any) -> tuple[Any, Any]:
    """The frames of both, repeated so that they differ least: dynamic time warping."""
    total = np.full((len(a) + 1, len(b) + 1), np.inf)
    total[0, 0] = 0
    for i, frame in enumerate(a):
        for j, cost in enumerate(np.abs(b - frame).sum(-1)):
            total[i + 1, j + 1] = cost + min(total[i, j], total[i, j + 1], total[i + 1, j])
    path = [(len(a), len(b))]
    while path[-1] != (1, 1):
        i, j = path[-1]
        path.append(min([(i - 1, j - 1), (i - 1, j), (i, j - 1)], key=total.__getitem__))
    rows, columns = np.array(path).T - 1
    return a[rows], b[columns]


def spectrogram_distance(a: Any, b: Any) -> float:
    """The mean difference in decibels, over the bins within 60 dB of the loudest.

    Where a sound's duration has rounded the other way, frames are aligned first.
    """

    def decibels(wave: Any) -> Any:
        frames = np.lib.stride_tricks.sliding_window_view(wave.ravel(), 1024)[::256]
        return 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(1024))) + 1e-12)

    ours, theirs = decibels(a), decibels(b)
    floor = theirs.max() - 60
    ours, theirs = np.maximum(ours, floor), np.maximum(theirs, floor)
    if a.shape != b.shape:
        ours, theirs = aligned(ours, theirs)
    return float(np.abs(ours - theirs)[np.maximum(ours, theirs) > floor].mean())


def cosine_distance(a: Any, b: Any) -> float:
    a, b = a.astype(np.float64).ravel(), b.astype(np.float64).ravel()
    return float(1 - a @ b / np.linalg.norm(a) / np.linalg.norm(b))


@dataclass
class Judge:
    distance: Callable[[Any, Any], float]
    unnoticed: float  # A distance that passes whatever the spread.
    unit: str = ""

    def verdict(self, ours: Any, theirs: Any, others: list[Any]) -> tuple[str, bool]:
        distance = self.distance(ours, theirs)
        spread = max(self.distance(other, theirs) for other in others)
        passes = distance <= max(self.unnoticed, SPREADS * spread)
        return f"{distance:.2g} against {spread:.2g}{self.unit}", passes


HEARD = Judge(spectrogram_distance, 0.1, " dB")
RANKED = Judge(cosine_distance, 0.001)


def with_real_edge_bins(path: Path, copy: Path) -> Path:
    """A copy whose STFTs have imaginary parts of exactly 0 in their first and last bins.

    That is their value for a real signal and an even frame. ONNX Runtime leaves rounding there,
    and a model that takes the phase turns the sign of that into a whole turn.
    """
    model, make = onnx.load(path), onnx.helper.make_node
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in [node for node in model.graph.node if node.op_type == "STFT"]:
        mask = np.ones((constants[node.input[2]].dims[0] // 2 + 1, 2), np.float32)
        mask[[0, -1], 1] = 0
        name, node.output[0] = node.output[0], node.output[0] + "/rounded"
        model.graph.initializer.append(onnx.numpy_helper.from_array(mask, f"{name}/mask"))
        model.graph.node.append(make("Mul", [node.output[0], f"{name}/mask"], [name]))
    onnx.save(model, copy)
    return copy


def perturbed(path: Path, feeds: list[Tensors]) -> list[list[Any]]:
    """For each feed, the first output when optimised, and when weights move by an ulp."""
    sessions = [reference(path, optimise=True)]
    for seed in range(3):
        model, random = onnx.load(path), np.random.default_rng(seed)
        for tensor in model.graph.initializer:
            if tensor.data_type == onnx.TensorProto.FLOAT and np.prod(tensor.dims) > 64:
                values = onnx.numpy_helper.to_array(tensor)
                moved = np.nextafter(
                    values, values * random.choice([0, 2], values.shape).astype("f")
                )
                tensor.CopyFrom(onnx.numpy_helper.from_array(moved, tensor.name))
        sessions.append(reference(model.SerializeToString(), optimise=False))
    return [[session.run(None, feed)[0] for session in sessions] for feed in feeds]
