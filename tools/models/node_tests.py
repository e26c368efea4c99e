"""Runs ONNX 1.22's numeric node tests on the OpenCL device, and writes docs/operator-table.md.

Arguments go to `weft check`; with any, the table is left alone.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import zoo
from harness import Tensors, run

NUMERIC = {1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13}
TABLE = Path(__file__).parents[2] / "docs/operator-table.md"
BATCH = 20


def case_folders() -> list[Path]:
    """From conda-forge's package, since the wheels leave the data out."""
    prefix = zoo.folder() / "onnx-1.22"
    if not prefix.exists():
        install = ["micromamba", "create", "-q", "-y", "-c", "conda-forge", "--no-deps"]
        subprocess.run([*install, "-p", str(prefix), "onnx=1.22"], check=True)
    data = next(prefix.glob("lib/python*/site-packages/onnx/backend/test/data/node"))
    return sorted(data.iterdir())


def nodes(graph: Any) -> Iterator[Any]:
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes(attribute.g)


def is_numeric(graph: Any) -> bool:
    types = {port.type.tensor_type.elem_type for port in [*graph.input, *graph.output]}
    return types <= NUMERIC and all(node.domain in ("", "ai.onnx") for node in nodes(graph))


def check(folders: list[Path]) -> dict[str, str]:
    """Each case's error, which is empty if it passes."""
    # With no folder for its cache, Weft does not ask for binaries, which halves PoCL's time.
    environment = {k: v for k, v in os.environ.items() if k not in ("HOME", "XDG_CACHE_HOME")}
    environment.setdefault("POCL_CACHE_DIR", str(zoo.folder() / "pocl"))
    command = [os.environ["WEFT"], "check", *sys.argv[1:], *map(str, folders)]
    text = subprocess.run(command, capture_output=True, text=True, env=environment).stdout
    lines = re.findall(r"^(ok|FAIL) +\S*/(\w+): (.*)", text, re.MULTILINE)
    errors = {name: "" if verdict == "ok" else message for verdict, name, message in lines}
    if len(errors) < len(folders):
        errors[folders[len(errors)].name] = "crashed"
    rest = folders[len(errors) :]
    return errors | (check(rest) if rest else {})


def has_right_statistics(folder: Path, graph: Any) -> bool:
    """Runs a random case on a long vector, and compares shares with their probabilities."""
    count = 200_000
    files = sorted(folder.glob("test_data_set_0/input_*.pb"))
    values = [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]
    values[0] = np.resize(values[0], count)
    inputs: Tensors = dict(zip((port.name for port in graph.input), values, strict=True))
    model = onnx.load(folder / "model.onnx")
    shape = model.graph.input[0].type.tensor_type.shape
    shape.ClearField("dim")
    shape.dim.add(dim_value=count)
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        onnx.save(model, file.name)
        y, *mask = run(Path(file.name), inputs, [port.name for port in graph.output])
    if "bernoulli" in folder.name:
        chances = np.unique(values[0])
        shares = [y[values[0] == chance].mean() for chance in chances]
        # ONNX's expansion gives 1 where the draw is above the input, not below it.
        expected = 1 - chances if "expanded" in folder.name else chances
        return bool(np.isin(y, (0, 1)).all() and np.allclose(shares, expected, atol=0.02))
    kept, share = y != 0, 1 - values[1]
    scaled = np.allclose(y[kept], values[0][kept] / share, rtol=1e-5)
    return bool(scaled and abs(kept.mean() - share) < 0.01 and all((m == kept).all() for m in mask))


def write_table(graphs: dict[str, Any], errors: dict[str, str]) -> None:
    verdicts: dict[str, Counter[bool]] = defaultdict(Counter)
    for name, graph in graphs.items():
        if "is older than" in errors[name]:
            continue
        # An expanded case counts for the op that it is the expansion of.
        source = graphs.get(name.split("_expanded")[0], graph)
        for op in {node.op_type for node in nodes(source)}:
            # An op that only helps in a case is not to blame for its failure.
            if not errors[name] or len(source.node) == 1:
                verdicts[op][not errors[name]] += 1
    cells = [f"{op} | {v[True]} of {v.total()}" for op, v in sorted(verdicts.items())]
    height = -(-len(cells) // 3)
    passed = sum(not error for error in errors.values())
    TABLE.write_text(
        "# ONNX's node tests\n\n`tools/models/run node_tests` writes this page. Of the "
        f"{len(errors):,} numeric node tests of ONNX 1.22, {passed:,} pass on\nPoCL. The rest are "
        "refused with an error that names the cause. Cases with random results are checked by\n"
        "their statistics. Not works too, but its cases are saved at opset 1, and so are left out "
        "below.\n[Operators](operators.md) has the limits.\n\n"
        + "| Op | Pass " * 3
        + "|\n"
        + "|---|--:" * 3
        + "|\n"
        + "".join(f"| {' | '.join(cells[row::height])} |\n" for row in range(height))
    )


def main() -> int:
    loaded = {folder: onnx.load(folder / "model.onnx").graph for folder in case_folders()}
    folders = [folder for folder, graph in loaded.items() if is_numeric(graph)]
    errors: dict[str, str] = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for part in pool.map(
            check, [folders[i : i + BATCH] for i in range(0, len(folders), BATCH)]
        ):
            errors |= part
            print(f"{len(errors)} of {len(folders)}", end="\r", file=sys.stderr)
    for folder in folders:
        is_random = re.match("test_(bernoulli|training_dropout(?!_zero))", folder.name)
        if is_random and has_right_statistics(folder, loaded[folder]):
            errors[folder.name] = ""
    wrong = {n for n, e in errors.items() if re.match(r'crashed|test_data_set_\d+: output "', e)}
    for name, error in errors.items():
        if error:
            print(
                f"{'WRONG  ' if name in wrong else 'refused'} {name}: {error.split('.onnx: ')[-1]}"
            )
    failed = sum(map(bool, errors.values()))
    print(f"{len(errors) - failed} passed, {failed - len(wrong)} refused, {len(wrong)} wrong")
    if not wrong and not sys.argv[1:]:
        write_table({folder.name: loaded[folder] for folder in folders}, errors)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
