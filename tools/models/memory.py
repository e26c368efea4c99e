"""Reports each model's activation memory under each planner. It needs no device.

Each model is compiled once for each planner, for the cpu target, with no bounds.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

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
    print(f"| {name} | {shape} | {' | '.join(sizes)} | {worst:.3f} |", flush=True)
    return worst


def main() -> int:
    print(f"| Model | Dims | {' | '.join(PLANNERS)} | Worst arena / peak |")
    print("|---|---|--:|--:|--:|--:|")
    image = zoo.image_dims(1, 224, 224)
    worst = max(
        report("ResNet-18", zoo.resnet18(), image, random_image),
        report("ResNet-50", zoo.torchvision_model("resnet50"), image, random_image),
        report("MobileNetV2", zoo.torchvision_model("mobilenet_v2"), image, random_image),
        report("MiniLM", zoo.minilm(), zoo.text_dims(1, 384), random_text),
        report("Small decoder", DECODER, {"batch": 1, "seq": 128, "past": 256}, random_step),
    )
    return 0 if worst <= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
