"""Times what dynamic shapes cost: beside fixed dims, and at the first run of a new shape."""

import json
import statistics
from pathlib import Path
from typing import Any

import zoo
from harness import Dims, shape_flag, weft


def bench(program: Path, runs: int, *shapes: Dims) -> Any:
    flags = map(shape_flag, shapes)
    return json.loads(weft("bench", program, *flags, f"--runs={runs}", "--json"))["shapes"]


def report(name: str, model: Path, dims: Dims) -> None:
    dynamic, fixed = zoo.folder() / "dynamic.weft", zoo.folder() / "fixed.weft"
    weft("compile", model, "-o", dynamic)
    weft("compile", model, "-o", fixed, *(f"--bound={dim}={size}" for dim, size in dims.items()))
    rounds = [[bench(p, 20, dims)[0]["median_ms"] for p in (dynamic, fixed)] for _ in range(11)]
    # Falling sizes, so that the arena never grows.
    last = list(dims)[-1]
    unseen = [dims | {last: dims[last] + extra} for extra in range(10, -1, -1)]
    firsts = [shape["first_ms"] / shape["median_ms"] for shape in bench(dynamic, 5, *unseen)[1:]]
    ratios = statistics.median(a / b for a, b in rounds), statistics.median(firsts)
    print(f"| {name}, {zoo.describe(dims)} | {ratios[0]:.2f} | {ratios[1]:.2f} |", flush=True)


if __name__ == "__main__":
    print("| Model | Dynamic / fixed | First run / later ones |")
    print("|---|--:|--:|")
    for case in zoo.suite():
        report(*case)
