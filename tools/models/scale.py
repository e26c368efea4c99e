"""How compiling grows with a graph's length, and the memory that 2.25 GiB of weights take."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTH, LAYERS = 4096, 36
# The ops that each kind of graph repeats, with their operands after the first.
BLOCKS: dict[str, list[tuple[str, list[str]]]] = {
    "elementwise": [("Tanh", []), ("Add", ["x"])],
    "views": [("Transpose", []), ("Neg", [])],
    "layers": [("MatMul", ["w"]), ("Add", ["x"]), ("Softmax", []), ("Relu", [])],
}


# A process starts with its parent's peak, so a small one stands between.
LAUNCHER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def measure(*arguments: str | Path) -> tuple[float, int]:
    """The seconds and the peak resident bytes of one command."""
    start = time.perf_counter()
    command = [sys.executable, "-S", "-c", LAUNCHER, os.environ["WEFT"], *arguments]
    kibibytes = int(subprocess.check_output(command).split()[-1])
    return time.perf_counter() - start, kibibytes * 1024


def save(path: Path, nodes: list[onnx.NodeProto], weights: list[TensorProto], width: int) -> None:
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", width])
    y = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, None)
    onnx.save(helper.make_model(helper.make_graph(nodes, "chain", [x], [y], weights)), path)


def save_chain(path: Path, kind: str, length: int) -> None:
    nodes = []
    for i in range(length):
        op, others = BLOCKS[kind][i % len(BLOCKS[kind])]
        nodes.append(helper.make_node(op, [f"t{i - 1}" if i else "x", *others], [f"t{i}"]))
    save(path, nodes, [numpy_helper.from_array(np.eye(8, dtype=np.float32), "w")], 8)


def save_large(path: Path, transposed: bool) -> None:
    """Layer i rotates the columns by i."""
    identity = np.eye(WIDTH, dtype=np.float32)
    nodes, weights = [], []
    with path.with_suffix(".data").open("wb") as data:
        for i in range(LAYERS):
            weight = TensorProto(name=f"w{i}", data_type=TensorProto.FLOAT, dims=[WIDTH, WIDTH])
            weight.data_location = TensorProto.EXTERNAL
            weight.external_data.add(key="location", value=path.with_suffix(".data").name)
            weight.external_data.add(key="offset", value=str(data.tell()))
            data.write(np.roll(identity, i, axis=0 if transposed else 1).tobytes())
            weights.append(weight)
            operands = [f"t{i - 1}" if i else "x", f"w{i}"]
            nodes.append(helper.make_node("Gemm", operands, [f"t{i}"], transB=int(transposed)))
    save(path, nodes, weights, WIDTH)


def lengths(folder: Path) -> None:
    print("| Chain | 10,000 nodes | 100,000 nodes | Time | Memory |\n|---|--:|--:|--:|--:|")
    for kind in BLOCKS:
        costs = []
        for length in (10_000, 100_000):
            save_chain(folder / "chain.onnx", kind, length)
            costs.append(measure("compile", folder / "chain.onnx", "-o", folder / "chain.weft"))
        cells = [f"{seconds:.1f} s, {peak >> 20} MiB" for seconds, peak in costs]
        cells += [f"{long / short:.1f}" for short, long in zip(*costs, strict=True)]
        print(f"| {kind} | {' | '.join(cells)} |", flush=True)


def weights(folder: Path) -> None:
    print("\n| Peak memory / weights | compile | run, from .weft | run, from ONNX |")
    print("|---|--:|--:|--:|")
    x = np.arange(WIDTH, dtype=np.float32)[None]
    np.save(folder / "x.npy", x)
    model, program = folder / "large.onnx", folder / "large.weft"
    for transposed in (False, True):
        save_large(model, transposed)
        peaks = [measure("compile", model, "-o", program)[1]]
        for path in (program, model):
            peaks.append(
                measure("run", path, f"--input=x={folder}/x.npy", "--output-dir", folder)[1]
            )
            np.testing.assert_array_equal(
                np.load(folder / f"t{LAYERS - 1}.npy"), np.roll(x, sum(range(LAYERS)))
            )
        ratios = " | ".join(f"{peak / (4 * WIDTH * WIDTH * LAYERS):.2f}" for peak in peaks)
        print(f"| {'Transposed' if transposed else 'Plain'} weights | {ratios} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        lengths(Path(scratch))
        weights(Path(scratch))
