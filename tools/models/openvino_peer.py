"""OpenVINO on the CPU, in float32, and told the exact shape."""

import os
import sys
from pathlib import Path
from typing import Any

from harness import Tensors

# Importing its converter would report the use to its makers.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
import openvino  # noqa: E402

VERSION: str = openvino.__version__.split("-")[0]


class Session:
    def __init__(self, model: Path, inputs: Tensors) -> None:
        core = openvino.Core()
        graph = core.read_model(model)
        graph.reshape({name: list(tensor.shape) for name, tensor in inputs.items()})
        settings = {
            "INFERENCE_PRECISION_HINT": "f32",
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": len(os.sched_getaffinity(0)),
        }
        self._request = core.compile_model(graph, "CPU", settings).create_infer_request()

    def run(self, _names: None, inputs: Tensors) -> list[Any]:
        results = self._request.infer(inputs, share_inputs=True, share_outputs=True)
        return list(results.values())
