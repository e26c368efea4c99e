"""A small model on which a runtime can be far slower than it need be, for cliffs.py."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import onnx
from harness import Tensors

RANDOM = np.random.default_rng(0)


def f(*shape: int) -> Any:
    return RANDOM.standard_normal(shape, dtype=np.float32)


def i64(*values: int) -> Any:
    return np.array(values, np.int64)


@dataclass
class Cliff:
    name: str
    graph: str  # In ONNX's text syntax, from the list of inputs on.
    feed: Callable[[int], Tensors]
    sizes: tuple[int, ...]  # For `feed`: a usual one, and one with ten times the data.
    weights: Tensors = field(default_factory=dict)
    precision: Literal["fp32", "fp16"] = "fp32"
    opset: int = 21
    exact: Callable[[Tensors], list[Any]] | None = None  # Where ONNX Runtime's results are not.

    def model(self) -> Any:
        header = f'<ir_version: 10, opset_import: ["" : {self.opset}]>'
        model = onnx.parser.parse_model(f"{header} {self.name} {self.graph}")
        for name, value in self.weights.items():
            model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
        return model
