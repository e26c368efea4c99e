"""Times Weft beside ONNX Runtime and OpenVINO, and checks that their results agree.

Weft compiles each model once, with every dim dynamic. All are timed from host to host in one
process, in short alternating rounds. A shared machine changes speed within seconds, so a row is the
round with the median ratio.
"""

import argparse
import json
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import harness
import onnxruntime
import openvino_peer
import tinygrad_peer
import zoo
from harness import Dims, agree, median_ms, reference

import weft

SECONDS_A_ROUND = 0.3
# The peers' threads spin for a while after a run.
SECONDS_BETWEEN = 0.1


@dataclass
class Row:
    name: str
    ours: float
    onnxruntime: float
    openvino: float

    @property
    def best_peer(self) -> float:
        return min(self.onnxruntime, self.openvino)

    @property
    def ratio(self) -> float:
        return self.ours / self.best_peer


def measure(name: str, model: Path, dims: Dims, flags: list[str], rounds: int) -> Row:
    program = zoo.folder() / "speed.weft"
    harness.weft("compile", model, "-o", program, *flags)
    inputs = zoo.inputs_for(dims, model)
    ours = weft.InferenceSession(program)
    sessions = [ours, reference(model, optimise=True), openvino_peer.Session(model, inputs)]
    names = [output.name for output in ours.get_outputs()]
    expected = reference(model, optimise=False).run(None, inputs)
    for session in sessions:
        agree(names, session.run(None, inputs), expected)
    rows = []
    for _ in range(rounds):
        times = []
        for session in sessions:
            time.sleep(SECONDS_BETWEEN)
            times.append(median_ms(session, inputs, SECONDS_A_ROUND))
        rows.append(Row(f"{name}, {zoo.describe(dims)}", *times))
    return sorted(rows, key=lambda row: row.ratio)[rounds // 2]


def plot(rows: list[Row], device: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 1.2 + 0.45 * len(rows)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([row.name for row in rows], [row.ratio for row in rows], 0.5)
    axes.bar_label(bars, fmt="%.2f", padding=2)
    axes.axvline(1, color="black", linewidth=1)
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set(xlabel="Weft's time over the faster of ONNX Runtime's and OpenVINO's", title=device)
    figure.savefig(path, dpi=100)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to weft compile.")
    parser.add_argument("--others", action="store_true", help="other architectures and odd shapes")
    parser.add_argument("--tinygrad", action="store_true", help="that too, in several minutes")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--plot", type=Path, default=zoo.folder() / "speed.png")
    options, flags = parser.parse_known_args()

    device = next(d for d in json.loads(harness.weft("devices", "--json")) if d["default"])
    title = f"{device['name']} ({device['type']} driver)"
    print(f"{title}; ONNX Runtime {onnxruntime.__version__}; OpenVINO {openvino_peer.VERSION}\n")
    print("| Model | Weft, ms | ONNX Runtime, ms | OpenVINO, ms | Over the faster |", end="")
    print(" tinygrad, ms |" * options.tinygrad + "\n|---|" + "--:|" * (4 + options.tinygrad))
    rows = []
    for name, model, dims in zoo.others() if options.others else zoo.suite():
        row = measure(name, model, dims, flags, options.rounds)
        rows.append(row)
        times = " | ".join(f"{ms:.1f}" for ms in (row.ours, row.onnxruntime, row.openvino))
        line = f"| {row.name} | {times} | {row.ratio:.2f} |"
        if options.tinygrad:
            line += f" {tinygrad_peer.measure(model, dims).median_ms:.0f} |"
        print(line, flush=True)
    mean = statistics.geometric_mean(row.ratio for row in rows)
    plot(rows, title, options.plot)
    print(f"\nGeometric mean of the ratios: {mean:.2f}. The plot is {options.plot}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
