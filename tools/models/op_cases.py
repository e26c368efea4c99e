"""Writes models of one op, with ONNX Runtime's results at three sizes, and has Weft check them.

Each model has dynamic dims, and is compiled once. `--keep FOLDER` keeps the cases, with their first
size alone; other arguments go to `weft check`.
"""

import argparse
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from harness import WeftError, reference, weft

RANDOM = np.random.default_rng(0)
SIZES = [(2, 5), (3, 1), (1, 19)]
# An input that is None is omitted, and one whose name starts with "w" is a constant.
Inputs = dict[str, Any]


@dataclass
class Case:
    op: str
    feed: Callable[[int, int], Inputs]  # From a batch and a length.
    outputs: int | list[str] = 1
    attributes: dict[str, Any] = field(default_factory=dict)
    opset: int = 20
    graph: Any = None  # In place of the one node: a GraphProto whose inputs are the feed's.


def f(*shape: int) -> Any:
    return RANDOM.standard_normal(shape, dtype=np.float32)


def u8(*shape: int) -> Any:
    return RANDOM.integers(0, 256, shape, dtype=np.uint8)


def i32(value: Any) -> Any:
    return np.array(value, np.int32)


def write_model(case: Case, samples: list[Inputs], path: Path) -> None:
    """A dim is dynamic if it differs between the samples."""
    make = onnx.helper
    inputs, constants = [], []
    for key, value in samples[0].items():
        if value is not None and key.startswith("w"):
            constants.append(onnx.numpy_helper.from_array(np.asarray(value), key))
        elif value is not None:
            sizes = zip(*(sample[key].shape for sample in samples), strict=True)
            dims = [s[0] if len(set(s)) == 1 else "n" + "_".join(map(str, s)) for s in sizes]
            kind = make.np_dtype_to_tensor_dtype(value.dtype)
            inputs.append(make.make_tensor_value_info(key, kind, dims))
    domain, _, op = case.op.rpartition(".")
    operands = ["" if value is None else key for key, value in samples[0].items()]
    while operands and not operands[-1]:
        operands.pop()
    results = case.outputs
    if isinstance(results, int):
        results = [f"y{i}" for i in range(results)]
    node = make.make_node(op, operands, results, domain=domain, **case.attributes)
    ports = [make.make_empty_tensor_value_info(result) for result in results if result]
    opsets = [make.make_opsetid("", case.opset), make.make_opsetid("com.microsoft", 1)]
    graph = case.graph or make.make_graph([node], op, inputs, ports, constants)
    onnx.save(make.make_model(graph, opset_imports=opsets, ir_version=10), path)


def write_case(case: Case, folder: Path) -> None:
    samples = [case.feed(*size) for size in SIZES]
    folder.mkdir(parents=True)
    write_model(case, samples, folder / "model.onnx")
    session = reference(folder / "model.onnx", optimise=False)
    for number, sample in enumerate(samples):
        inputs = {port.name: sample[port.name] for port in session.get_inputs()}
        data = folder / f"test_data_set_{number}"
        data.mkdir()
        for role, tensors in [("input", inputs.values()), ("output", session.run(None, inputs))]:
            for position, tensor in enumerate(tensors):
                onnx.save_tensor(
                    onnx.numpy_helper.from_array(tensor), data / f"{role}_{position}.pb"
                )


def outcome(case: Case, folder: Path, flags: list[str]) -> tuple[str, str]:
    try:
        write_case(case, folder)
    except Exception as problem:  # ONNX Runtime's errors have no other base.
        return "not run by ONNX Runtime", str(problem)
    try:
        weft("check", folder, *flags)
    except WeftError as problem:
        return "refused" if re.search("(is|are)( not)? supported", str(problem)) else "failed", str(
            problem
        )
    return "passed", ""


def main(cases: Sequence[Case], first_number: int = 1) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path)
    arguments, flags = parser.parse_known_args()
    numbers: Counter[str] = Counter()
    outcomes = Counter(passed=0, failed=0)
    for case in cases:
        name = f"{case.op.replace('com.microsoft.', 'ms_')}_{first_number + numbers[case.op]}"
        numbers[case.op] += 1
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary) / name
            result, why = outcome(case, folder, flags)
            outcomes[result] += 1
            if why:
                print(f"{name} {case.attributes}: {result}: {why}", flush=True)
            elif arguments.keep:
                later = shutil.ignore_patterns("test_data_set_[1-9]")
                shutil.copytree(folder, arguments.keep / name, ignore=later, dirs_exist_ok=True)
    print(", ".join(f"{count} {result}" for result, count in outcomes.items()))
    return 1 if outcomes["failed"] else 0
