"""Reports each model's activation memory under each planner. It needs no device.

Each model is compiled once for each planner, for the cpu target, with no bounds. A model's own
tensors are those of its ONNX graph, less inputs, results and constants, in the file's order.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import onnx
import onnxruntime
import zoo
from harness import Dims, shape_flag, weft

PLANNERS = ("arena", "tokens", "none")
DECODER = Path(__file__).parents[2] / "testing/cases/models/decoder_kv_cache/model.onnx"
GOAL = 1.03


def random_image(random: Random) -> Dims:
    return zoo.image_dims(random.randint(1, 4), random.randint(64, 640), random.randint(64, 640))


def random_text(random: Random) -> Dims:
    return zoo.text_dims(random.randint(1, 4), random.randint(8, 512))


def random_step(random: Random) -> Dims:
    length = random.choice([1, random.randint(8, 512)])
    return {"batch": random.randint(1, 4), "seq": length, "past": random.randint(8, 512)}


def inspect(program: Path, dims: Dims) -> Any:
    return json.loads(weft("inspect", program, shape_flag(dims), "--json"))


def own_peak(path: Path, dims: Dims) -> int:
    model = onnx.load(path)
    graph = model.graph
    inputs = {
        value.name: np.ones(
            [dims.get(d.dim_param, d.dim_value) for d in value.type.tensor_type.shape.dim],
            onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type),
        )
        for value in graph.input
    }
    varying = set(inputs)
    for node in graph.node:
        varying.update(node.output if varying.intersection(node.input) else [])
    names = sorted(varying - set(inputs) - {value.name for value in graph.output})
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    results = onnxruntime.InferenceSession(model.SerializeToString()).run(names, inputs)
    sizes = {name: int(result.nbytes) for name, result in zip(names, results, strict=True)}
    last = {name: i for i, node in enumerate(graph.node) for name in [*node.output, *node.input]}
    live = peak = 0
    for i, node in enumerate(graph.node):
        live += sum(sizes.get(name, 0) for name in node.output)
        peak = max(peak, live)
        live -= sum(sizes.get(name, 0) for name in {*node.input, *node.output} if last[name] == i)
    return peak


def report(name: str, model: Path, dims: Dims, draw: Callable[[Random], Dims]) -> float:
    """Prints a row of the table, and returns the arena's worst ratio to the peak of live bytes."""
    programs = {planner: zoo.folder() / f"memory-{planner}.weft" for planner in PLANNERS}
    for planner, program in programs.items():
        weft("compile", model, "-o", program, "--target=cpu", f"--planner={planner}")
    sizes = [f"{inspect(program, dims)['arena_bytes']:,}" for program in programs.values()]
    random = Random(0)
    results = [inspect(programs["arena"], draw(random)) for _ in range(50)]
    worst = max(float(r["arena_bytes"] / r["peak_live_bytes"]) for r in results)
    shape = " x ".join(map(str, dims.values()))
    own = own_peak(model, dims)
    print(f"| {name} | {shape} | {own:,} | {' | '.join(sizes)} | {worst:.3f} |", flush=True)
    return worst


def main() -> int:
    print(f"| Model | Dims | Own tensors | {' | '.join(PLANNERS)} | Worst arena / peak |")
    print("|---|---|--:|--:|--:|--:|--:|")
    image = zoo.image_dims(1, 224, 224)
    worst = max(
        report("ResNet-18", zoo.resnet18(), image, random_image),
        report("ResNet-18", zoo.resnet18(), zoo.image_dims(1, 1080, 1920), random_image),
        report("ResNet-50", zoo.torchvision_model("resnet50"), image, random_image),
        report("MobileNetV2", zoo.torchvision_model("mobilenet_v2"), image, random_image),
        report("MiniLM", zoo.minilm(), zoo.text_dims(1, 384), random_text),
        report("Small decoder", DECODER, {"batch": 1, "seq": 128, "past": 256}, random_step),
    )
    return 0 if worst <= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
