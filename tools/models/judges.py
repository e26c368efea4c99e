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


def spectrogram_distance(a: Any, b: Any) -> float:
    """The mean difference in decibels, over the bins within 60 dB of the loudest."""
    if a.shape != b.shape:
        return np.inf

    def decibels(wave: Any) -> Any:
        frames = np.lib.stride_tricks.sliding_window_view(wave.ravel(), 1024)[::256]
        return 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(1024))) + 1e-12)

    ours, theirs = decibels(a), decibels(b)
    floor = theirs.max() - 60
    heard = np.maximum(ours, theirs) > floor
    return float(np.abs(np.maximum(ours, floor) - np.maximum(theirs, floor))[heard].mean())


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
        spread = max(
            self.distance(other, theirs) for other in others if other.shape == theirs.shape
        )
        passes = distance <= max(self.unnoticed, SPREADS * spread)
        return f"{distance:.2g} against {spread:.2g}{self.unit}", passes


HEARD = Judge(spectrogram_distance, 0.1, " dB")
RANKED = Judge(cosine_distance, 0.001)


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
