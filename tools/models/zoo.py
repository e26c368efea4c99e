"""Fetches or exports the models that Weft is measured on, and makes inputs for them."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from harness import Dims, Tensors


def folder() -> Path:
    path = Path(os.environ["WEFT_MODELS"])
    path.mkdir(parents=True, exist_ok=True)
    return path


def minilm() -> Path:
    """The publisher's file, unmodified."""
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))


def export_image_model(module: Any, path: Path) -> None:
    import torch

    partial = path.with_suffix(".partial")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            (torch.zeros(1, 3, 224, 224),),
            str(partial),
            input_names=["image"],
            output_names=["logits"],
            dynamic_axes={"image": {0: "batch", 2: "height", 3: "width"}, "logits": {0: "batch"}},
            opset_version=17,
            dynamo=False,
        )
    partial.rename(path)


def resnet18() -> Path:
    """Pretrained timm/resnet18.a1_in1k, with dynamic batch, height and width."""
    path = folder() / "resnet18.onnx"
    if not path.exists():
        import timm

        export_image_model(timm.create_model("resnet18.a1_in1k", pretrained=True), path)
    return path


def torchvision_model(name: str) -> Path:
    """One of torchvision's architectures, with seeded random weights."""
    path = folder() / f"{name}.onnx"
    if not path.exists():
        import torch
        import torchvision

        torch.manual_seed(0)
        module = torchvision.models.get_model(name)
        # Fresh batch statistics would let the activations die out or explode.
        with torch.no_grad():
            for _ in range(20):
                module(torch.randn(4, 3, 64, 64))
        export_image_model(module, path)
    return path


def text_dims(batch: int, length: int) -> Dims:
    return {"batch_size": batch, "sequence_length": length}


def image_dims(batch: int, height: int, width: int) -> Dims:
    return {"batch": batch, "height": height, "width": width}


def inputs_for(dims: Dims) -> Tensors:
    """Random pixels, or random tokens of which every row but the first ends in padding."""
    random = np.random.default_rng(list(dims.values()))
    if "height" in dims:
        shape = (dims["batch"], 3, dims["height"], dims["width"])
        return {"image": random.standard_normal(shape, dtype=np.float32)}
    batch, length = dims["batch_size"], dims["sequence_length"]
    used = random.integers(1, length + 1, (batch, 1))
    used[0] = length
    return {
        "input_ids": random.integers(0, 30522, (batch, length)),
        "attention_mask": (np.arange(length) < used).astype(np.int64),
        "token_type_ids": random.integers(0, 2, (batch, length)),
    }
