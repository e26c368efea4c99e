"""Times Weft beside ONNX Runtime and tinygrad, and checks that their results agree.

Each model is compiled once, with every dim dynamic. Prints a table for each set of models.
"""

import argparse
import json
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import onnxruntime
import tinygrad_peer
import zoo
from harness import Dims, compare, reference, time_both, weft


@dataclass
class Row:
    name: str
    ours: float
    theirs: float
    tinygrad: float | None

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs


def measure(name: str, model: Path, dims: Dims, flags: list[str], with_tinygrad: bool) -> Row:
    program = zoo.folder() / "speed.weft"
    weft("compile", model, "-o", program, *flags)
    inputs = zoo.inputs_for(dims, model)
    compare(program, reference(model, optimise=False), inputs)
    peer = tinygrad_peer.measure(model, dims).median_ms if with_tinygrad else None
    row = Row(f"{name}, {zoo.describe(dims)}", *time_both(program, model, inputs), peer)
    cells = f"{row.name} | {row.ours:.1f} | {row.theirs:.1f} | {row.ratio:.2f}"
    print(f"| {cells} |" + (f" {peer:.0f} | {row.ours / peer:.3f} |" if peer else ""), flush=True)
    return row


def plot(rows: list[Row], device: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 1.2 + 0.45 * len(rows)), layout="constrained")
    axes = figure.subplots()
    series = {"Weft": [row.ratio for row in rows]}
    if all(row.tinygrad for row in rows):
        series["tinygrad"] = [(row.tinygrad or 0) / row.theirs for row in rows]
    for i, (label, ratios) in enumerate(series.items()):
        places = [n + 0.4 * i - 0.2 * (len(series) - 1) for n in range(len(rows))]
        axes.bar_label(axes.barh(places, ratios, 0.4, label=label), fmt="%.2f", padding=2)
    axes.axvline(1, color="black", linewidth=1, label="ONNX Runtime")
    axes.set_yticks(range(len(rows)), [row.name for row in rows])
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set(xlabel="Time over ONNX Runtime's (less is faster)", title=device)
    figure.legend(loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=100)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to weft compile.")
    parser.add_argument("--others", action="store_true", help="other architectures and odd shapes")
    parser.add_argument("--no-tinygrad", action="store_true", help="it takes several minutes")
    parser.add_argument("--plot", type=Path, default=zoo.folder() / "speed.png")
    options, flags = parser.parse_known_args()
    with_tinygrad = not (options.no_tinygrad or options.others)

    device = next(d for d in json.loads(weft("devices", "--json")) if d["default"])
    title = f"{device['name']} ({device['type']} driver)"
    print(f"{title}; ONNX Runtime {onnxruntime.__version__} on the CPU\n")
    peer_columns = " tinygrad, ms | Weft / tinygrad |" if with_tinygrad else ""
    print(f"| Model | Weft, ms | ONNX Runtime, ms | Ratio |{peer_columns}")
    print("|---|--:|--:|--:|" + ("--:|--:|" if with_tinygrad else ""))
    cases = zoo.others() if options.others else zoo.suite()
    rows = [measure(*case, flags, with_tinygrad) for case in cases]
    mean = statistics.geometric_mean(row.ratio for row in rows)
    plot(rows, title, options.plot)
    print(f"\nGeometric mean of the ratios: {mean:.2f}. The plot is {options.plot}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
