"""Reports what fp16 does to MiniLM, and what the GPU profiles make of real sizes."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import zoo
from harness import Tensors, run, shape_flag, weft


def embeddings(model: Path, inputs: Tensors, *flags: str) -> Any:
    """Each sentence's mean over its own tokens, at unit length."""
    states = run(model, inputs, ["last_hidden_state"], *flags)[0].astype(np.float64)
    sums = (states * inputs["attention_mask"][..., None]).sum(axis=1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def inspect(model: Path, *flags: str) -> Any:
    return json.loads(weft("inspect", model, "--json", *flags))


def main() -> int:
    good = True
    minilm = zoo.minilm()
    inputs = zoo.inputs_for(zoo.text_dims(4, 37))
    exact = embeddings(minilm, inputs, "--target=cpu")
    for target in ("--target=cpu", "--target=adreno"):
        cosine = (embeddings(minilm, inputs, target, "--precision=fp16") * exact).sum(axis=1).min()
        half, full = (inspect(minilm, target, f"--precision={p}") for p in ("fp16", "fp32"))
        share = half["weight_bytes"] / full["weight_bytes"]
        print(
            f"MiniLM {target} in fp16: least cosine {cosine:.6f}, {share:.3f} of the weight bytes"
        )
        good &= bool(cosine >= 0.999) and share < 0.51
    for name in ("resnet50", "mobilenet_v2"):
        for dims in (zoo.image_dims(1, 1080, 1920), zoo.image_dims(16, 224, 224)):
            report = inspect(zoo.torchvision_model(name), "--target=adreno", shape_flag(dims))
            textures = ["image" in t for t in report["tensors"] if t["role"] == "activation"]
            print(f"{name} at {zoo.describe(dims)}: {sum(textures)} of {len(textures)} in textures")
            good &= sum(textures) >= 0.9 * len(textures)
    for name, model, dims in zoo.suite():
        for target in ("gpu", "adreno", "mali"):
            steps = inspect(model, f"--target={target}", shape_flag(dims))["steps"]
            large = sum(step["flops"] for step in steps if step["work_items"] >= 2048)
            share = large / sum(step["flops"] for step in steps)
            print(f"{name} at {zoo.describe(dims)}, {target}: {share:.3f} of flops in 2,048 items")
            good &= share >= 0.9
    return 0 if good else 1


if __name__ == "__main__":
    sys.exit(main())
