"""Times a model's load and first result, beside the creation of ONNX Runtime's session.

Every time is of a fresh process. Then it counts the kernels under each target.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import zoo
from harness import Dims, shape_flag, weft

ROUNDS = 3
SESSION = """
import sys, time, harness
start = time.perf_counter()
session = harness.reference(sys.argv[1], optimise=True)
print((time.perf_counter() - start) * 1e3)
"""


def first_result_ms(caches: Path, model: Path, dims: Dims, *flags: str) -> float:
    folders = {"WEFT_CACHE_DIR": f"{caches}/weft", "POCL_CACHE_DIR": f"{caches}/pocl"}
    with mock.patch.dict(os.environ, folders):
        report = json.loads(weft("bench", model, shape_flag(dims), "--runs=1", "--json", *flags))
    return float(report["load_ms"] + report["shapes"][0]["first_ms"])


def one_round(model: Path, program: Path, prebuilt: Path, dims: Dims) -> list[float]:
    session = [sys.executable, "-c", SESSION, str(model)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return [
            float(subprocess.check_output(session, cwd=Path(__file__).parent)),
            first_result_ms(folder / "compiled", program, dims),
            first_result_ms(folder / "shipped", program, dims, f"--prebuilt={prebuilt}"),
            first_result_ms(folder / "compiled", program, dims),
            first_result_ms(folder / "onnx", model, dims),
            first_result_ms(folder / "onnx", model, dims),
        ]


def time_starts(model: Path, dims: Dims) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        program, prebuilt = Path(folder, "model.weft"), Path(folder, "model.kernels")
        weft("compile", model, "-o", program)
        weft("prebuild", program, "-o", prebuilt)
        rounds = [one_round(model, program, prebuilt, dims) for _ in range(ROUNDS)]
    theirs, *ours = (statistics.median(times) for times in zip(*rounds, strict=True))
    return [f"{theirs:,.0f} ms"] + [f"{time:,.0f} ms ({time / theirs:.1f})" for time in ours]


def count_kernels(model: Path, target: str) -> str:
    return str(json.loads(weft("inspect", model, "--json", "--target", target))["distinct_kernels"])


def main() -> None:
    columns = [
        time_starts(zoo.resnet18(), zoo.image_dims(1, 224, 224)),
        time_starts(zoo.minilm(), zoo.text_dims(1, 128)),
    ]
    rows = [
        "ONNX Runtime creates a session",
        "`.weft`, empty caches",
        "`.weft`, empty caches and a prebuilt file",
        "`.weft`, second start",
        "ONNX, empty caches",
        "ONNX, second start",
    ]
    print("| | ResNet-18 | MiniLM-L6 |\n|---|--:|--:|")
    for cells in zip(rows, *columns, strict=True):
        print(f"| {' | '.join(cells)} |", flush=True)

    targets = ["cpu", "gpu", "adreno", "mali"]
    print(f"\n| Kernels | {' | '.join(f'`{t}`' for t in targets)} |\n|---|--:|--:|--:|--:|")
    for name, model in {name: model for name, model, _ in zoo.suite()}.items():
        print(f"| {name} | {' | '.join(count_kernels(model, t) for t in targets)} |", flush=True)


if __name__ == "__main__":
    main()
