"""Runs a model under the `weft` command and under ONNX Runtime."""

import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]
Dims = dict[str, int]
HALF_TOLERANCE = 1e-2  # Of a tensor's largest value.


class WeftError(Exception):
    """The command failed, or its result is wrong."""


def weft(*arguments: str | Path) -> str:
    result = subprocess.run([os.environ["WEFT"], *arguments], capture_output=True, text=True)
    if result.returncode != 0:
        raise WeftError(f"exit {result.returncode}: {result.stderr.strip()}")
    return result.stdout


def shape_flag(dims: Dims) -> str:
    return "--shape=" + ",".join(f"{name}={size}" for name, size in dims.items())


def reference(model: Path | bytes, optimise: bool) -> Any:
    """An ONNX Runtime session on the CPU, with a thread for each core that this process may use."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    options.log_severity_level = 4
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def input_flags(inputs: Tensors, folder: str) -> list[str]:
    for position, tensor in enumerate(inputs.values()):
        np.save(f"{folder}/{position}.npy", tensor)
    return [f"--input={name}={folder}/{position}.npy" for position, name in enumerate(inputs)]


def run(model: Path, inputs: Tensors, outputs: list[str], *flags: str) -> list[Any]:
    with tempfile.TemporaryDirectory() as folder:
        weft("run", model, *input_flags(inputs, folder), f"--output-dir={folder}/out", *flags)
        stems = [re.sub(r"[^A-Za-z0-9._-]", "_", name) for name in outputs]
        return [np.load(f"{folder}/out/{stem}.npy") for stem in stems]


def compare(program: Path, session: Any, inputs: Tensors, *flags: str) -> float:
    """Runs both, and returns the greatest absolute difference."""
    names = [output.name for output in session.get_outputs()]
    return agree(names, run(program, inputs, names, *flags), session.run(None, inputs))


def agree(names: list[str], ours: list[Any], theirs: list[Any], of_largest: float = 1e-4) -> float:
    """Compares by the tolerance of `weft check`. Returns the greatest absolute difference."""
    worst = 0.0
    for name, actual, expected in zip(names, ours, theirs, strict=True):
        if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
            wanted = f"{expected.dtype}{expected.shape}"
            raise WeftError(f"{name} is {actual.dtype}{actual.shape}, not {wanted}")
        error = np.abs(actual.astype(np.float64) - expected)
        allowed = 0.0
        if expected.dtype.kind == "f":
            allowed = 1e-3 * np.abs(expected) + of_largest * np.abs(expected).max(initial=0)
        if not np.all(error <= allowed):
            raise WeftError(f"{name} differs by up to {error.max():.3g}")
        worst = max(worst, float(error.max(initial=0)))
    return worst


def median_ms(session: Any, inputs: Tensors, seconds: float) -> float:
    """Of the runs that fit in that time, and at least three, after one that warms up."""
    session.run(None, inputs)
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        session.run(None, inputs)
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times)


def time_both(program: Path, model: Path, inputs: Tensors) -> tuple[float, float]:
    """Host-to-host milliseconds of Weft and of ONNX Runtime, in short alternating rounds.

    A shared machine changes speed within seconds, so this is the round with the median ratio.
    """
    runs, began = 5, time.perf_counter()
    rounds: list[tuple[float, float]] = []
    while len(rounds) < 5 or (len(rounds) < 15 and time.perf_counter() - began < 20):
        with tempfile.TemporaryDirectory() as folder:
            flags = input_flags(inputs, folder)
            report = json.loads(weft("bench", program, *flags, f"--runs={runs}", "--json"))
        session = reference(model, optimise=True)
        times = []
        for _ in range(runs + 1):
            start = time.perf_counter()
            session.run(None, inputs)
            times.append((time.perf_counter() - start) * 1e3)
        del session  # Its threads spin for a while after a run.
        rounds.append((report["shapes"][0]["median_ms"], statistics.median(times[1:])))
        runs = max(3, min(50, int(400 / rounds[-1][1])))
    return sorted(rounds, key=lambda pair: pair[0] / pair[1])[len(rounds) // 2]
