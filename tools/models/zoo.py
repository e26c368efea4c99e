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


def export(
    module: Any, path: Path, inputs: dict[str, Any], axes: dict[int, str], output: str
) -> None:
    import torch

    partial = path.with_suffix(".partial")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            str(partial),
            input_names=list(inputs),
            output_names=[output],
            dynamic_axes=dict.fromkeys(inputs, axes),
            opset_version=17,
            dynamo=False,
        )
    partial.rename(path)


def export_image_model(module: Any, path: Path) -> None:
    import torch

    axes = {0: "batch", 2: "height", 3: "width"}
    export(module, path, {"image": torch.zeros(1, 3, 224, 224)}, axes, "logits")


def text_encoder(name: str) -> Path:
    path = folder() / f"{name.split('/')[-1]}.onnx"
    if not path.exists():
        import torch
        import transformers

        tokens = torch.ones(2, 9, dtype=torch.int64)
        inputs = {"input_ids": tokens, "attention_mask": tokens.tril(4)}
        module = transformers.AutoModel.from_pretrained(name, return_dict=False)
        export(module, path, inputs, {0: "batch_size", 1: "sequence_length"}, "states")
    return path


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


def describe(dims: Dims) -> str:
    return " x ".join(map(str, dims.values()))


def suite() -> list[tuple[str, Path, Dims]]:
    """The models that Weft's speed is stated for."""
    image = image_dims(1, 224, 224)
    return [
        ("ResNet-18", resnet18(), image),
        ("ResNet-50", torchvision_model("resnet50"), image),
        ("MobileNetV2", torchvision_model("mobilenet_v2"), image),
        *[("MiniLM", minilm(), text_dims(1, length)) for length in (16, 128, 384)],
    ]


def others() -> list[tuple[str, Path, Dims]]:
    """Architectures and shapes outside the suite."""
    return [
        ("EfficientNet-B0", torchvision_model("efficientnet_b0"), image_dims(2, 191, 233)),
        ("ResNeXt-50", torchvision_model("resnext50_32x4d"), image_dims(2, 161, 147)),
        ("SqueezeNet 1.1", torchvision_model("squeezenet1_1"), image_dims(3, 201, 255)),
        ("DenseNet-121", torchvision_model("densenet121"), image_dims(2, 129, 167)),
        ("ConvNeXt-T", torchvision_model("convnext_tiny"), image_dims(2, 131, 163)),
        ("DistilBERT", text_encoder("distilbert/distilbert-base-uncased"), text_dims(3, 45)),
    ]


def inputs_for(dims: Dims, model: Path | None = None) -> Tensors:
    """Random pixels, or random tokens of which every row but the first ends in padding."""
    random = np.random.default_rng(list(dims.values()))
    if "height" in dims:
        shape = (dims["batch"], 3, dims["height"], dims["width"])
        return {"image": random.standard_normal(shape, dtype=np.float32)}
    batch, length = dims["batch_size"], dims["sequence_length"]
    used = random.integers(1, length + 1, (batch, 1))
    used[0] = length
    inputs = {
        "input_ids": random.integers(0, 30522, (batch, length)),
        "attention_mask": (np.arange(length) < used).astype(np.int64),
        "token_type_ids": random.integers(0, 2, (batch, length)),
    }
    if model is not None and model != minilm():
        del inputs["token_type_ids"]
    return inputs
