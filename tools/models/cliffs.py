"""Times the ops around the products beside ONNX Runtime, at a usual size and at ten times it.

Both are host to host, in short alternating rounds. A row misses if Weft takes more than twice ONNX
Runtime's time plus 0.1 ms, and the script fails if any does.
"""

import argparse
import sys
from pathlib import Path

import cliffs_dense
import cliffs_loops
import cliffs_order
import onnx
import zoo
from cliff import Cliff
from harness import HALF_TOLERANCE, agree, median_ms, reference

import weft

ROUNDS = 3
SECONDS_A_ROUND = 0.1


def measure(cliff: Cliff, path: Path) -> int:
    """Prints a row for each size, and returns how many missed."""
    onnx.save(cliff.model(), path)
    session = weft.InferenceSession(path, precision=cliff.precision)
    misses = 0
    for size in cliff.sizes:
        inputs = cliff.feed(size)
        plain = reference(path, optimise=False)
        names = [output.name for output in plain.get_outputs()]
        tolerance = {"of_largest": HALF_TOLERANCE} if cliff.precision == "fp16" else {}
        expected = cliff.exact(inputs) if cliff.exact else plain.run(None, inputs)
        agree(names, session.run(None, inputs), expected, **tolerance)
        del plain
        rounds = []
        for _ in range(ROUNDS):
            ours = median_ms(session, inputs, SECONDS_A_ROUND)
            rounds.append((ours, median_ms(reference(path, True), inputs, SECONDS_A_ROUND)))
        ours, theirs = sorted(rounds, key=lambda pair: pair[0] / pair[1])[ROUNDS // 2]
        missed = ours > 2 * theirs + 0.1
        misses += missed
        cells = f"{cliff.name} | {size:,} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f}"
        print(f"| {cells}{' (missed)' if missed else ''} |", flush=True)
    return misses


def main() -> int:
    cliffs = {c.name: c for c in cliffs_order.CLIFFS + cliffs_loops.CLIFFS + cliffs_dense.CLIFFS}
    parser = argparse.ArgumentParser(description=__doc__, epilog="Names: " + " ".join(cliffs))
    parser.add_argument("names", nargs="*", help="all by default")
    parser.add_argument("--keep", type=Path, default=zoo.folder(), help="the models' folder")
    options = parser.parse_args()
    if unknown := set(options.names) - set(cliffs):
        parser.error(f"no such name: {', '.join(sorted(unknown))}")
    print("| Case | Size | Weft, ms | ONNX Runtime, ms | Ratio |\n|---|--:|--:|--:|--:|")
    misses = sum(
        measure(cliffs[name], options.keep / f"cliff_{name}.onnx")
        for name in options.names or cliffs
    )
    print(f"\n{misses} missed")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
