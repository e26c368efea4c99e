"""Times compiling and loading, beside ONNX Runtime's session and tinygrad's first run."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import tinygrad_peer
import zoo
from harness import Dims, shape_flag, weft

SESSION = """
import sys, time, harness
start = time.perf_counter()
session = harness.reference(sys.argv[1], optimise=True)
print((time.perf_counter() - start) * 1e3)
"""


def wall_ms(*arguments: str | Path) -> float:
    start = time.perf_counter()
    weft(*arguments)
    return (time.perf_counter() - start) * 1e3


def report(name: str, model: Path, dims: Dims) -> None:
    program = zoo.folder() / "startup.weft"
    bench = ("bench", str(program), shape_flag(dims), "--runs=1", "--json")
    session = [sys.executable, "-c", SESSION, str(model)]
    weft("compile", model, "-o", program)
    with tempfile.TemporaryDirectory() as cache:
        folders = {"WEFT_CACHE_DIR": f"{cache}/weft", "POCL_CACHE_DIR": f"{cache}/pocl"}
        with mock.patch.dict(os.environ, folders):
            first = json.loads(weft(*bench))
            rounds = [
                (
                    float(subprocess.check_output(session, cwd=Path(__file__).parent)),
                    wall_ms("compile", model, "-o", program),
                    wall_ms(*bench),
                )
                for _ in range(5)
            ]
    theirs, compiling, warm = (statistics.median(times) for times in zip(*rounds, strict=True))
    cold = first["load_ms"] + first["shapes"][0]["first_ms"]
    peer = tinygrad_peer.measure(model, dims).first_ms
    cells = [f"{theirs:.0f} ms"] + [f"{t:.0f} ms ({t / theirs:.1f})" for t in (compiling, warm)]
    cells += [f"{peer / 1e3:.1f} s", f"{cold / 1e3:.1f} s ({cold / peer:.2f})"]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    print("| Model | ONNX Runtime's session | Compile | Warm process | tinygrad | Empty caches |")
    print("|---|--:|--:|--:|--:|--:|")
    report("ResNet-18", zoo.resnet18(), zoo.image_dims(1, 224, 224))
    report("MiniLM", zoo.minilm(), zoo.text_dims(1, 128))
