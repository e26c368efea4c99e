"""Compares Weft with ONNX Runtime on pretrained MiniLM and ResNet-18: results, then speed.

Each model is compiled once. Arguments go to `weft compile`.
"""

import json
import sys
from pathlib import Path

import onnxruntime
import zoo
from harness import Dims, WeftError, compare, reference, time_both, weft

TEXTS = [(1, 128), (1, 1), (1, 2), (1, 7), (1, 16), (3, 33), (2, 61), (5, 100), (1, 383), (1, 512)]
IMAGES = [
    (1, 224, 224),
    (1, 1, 1),
    (1, 7, 300),
    (1, 32, 32),
    (3, 33, 57),
    (2, 97, 61),
    (4, 64, 64),
    (1, 225, 223),
    (1, 480, 640),
    (1, 701, 333),
]


def check(name: str, model: Path, shapes: list[Dims]) -> int:
    """Returns how many shapes failed. The first shape is the one that is timed."""
    program = zoo.folder() / f"{name}.weft"
    weft("compile", model, "-o", program, *sys.argv[1:])
    session = reference(model, optimise=False)
    failed = 0
    for dims in shapes:
        try:
            error = compare(program, session, zoo.inputs_for(dims))
            print(f"ok    {name} {list(dims.values())}: worst error {error:.2g}", flush=True)
        except WeftError as problem:
            print(f"FAIL  {name} {list(dims.values())}: {problem}", flush=True)
            failed += 1
    del session
    ours, theirs = time_both(program, model, zoo.inputs_for(shapes[0]))
    times = f"Weft {ours:.1f} ms, ONNX Runtime {theirs:.1f} ms"
    print(f"time  {name} {list(shapes[0].values())}: {times}, ratio {ours / theirs:.2f}")
    return failed


def main() -> int:
    device = next(d for d in json.loads(weft("devices", "--json")) if d["default"])
    print(f"{device['name']} ({device['type']}); ONNX Runtime {onnxruntime.__version__} on the CPU")
    failed = check("minilm", zoo.minilm(), [zoo.text_dims(*shape) for shape in TEXTS])
    failed += check("resnet18", zoo.resnet18(), [zoo.image_dims(*shape) for shape in IMAGES])
    print(f"{len(TEXTS) + len(IMAGES) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
