"""Runs a model under tinygrad on OpenCL, in a process of its own with empty caches."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import zoo
from harness import Dims, reference


class Times(NamedTuple):
    first_ms: float
    median_ms: float


def measure(model: Path, dims: Dims) -> Times:
    with tempfile.TemporaryDirectory() as cache:
        settings = {"DEV": "CL", "POCL_CACHE_DIR": cache, "CACHEDB": f"{cache}/tinygrad.db"}
        command = [sys.executable, __file__, str(model), json.dumps(dims)]
        return Times(*json.loads(subprocess.check_output(command, env=os.environ | settings)))


def run(model: Path, dims: Dims) -> Times:
    """With its JIT and no beam search, from host to host."""
    from tinygrad import Tensor, TinyJit
    from tinygrad.nn.onnx import OnnxRunner

    inputs = zoo.inputs_for(dims, model)
    runner = OnnxRunner(model)

    def forward(**tensors: Any) -> Any:
        return next(iter(runner(tensors).values())).realize()

    jitted = TinyJit(forward)
    times = []
    for _ in range(8):
        start = time.perf_counter()
        actual = jitted(**{name: Tensor(x).realize() for name, x in inputs.items()}).numpy()
        times.append((time.perf_counter() - start) * 1e3)
    expected = reference(model, optimise=False).run(None, inputs)[0]
    np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-3 * np.abs(expected).max())
    return Times(times[0], statistics.median(times[3:]))


if __name__ == "__main__":
    print(json.dumps(run(Path(sys.argv[1]), json.loads(sys.argv[2]))))
