"""Standard exports of pretrained models whose publishers give no ONNX file, and quantised MiniLMs.

`dynamo` chooses between PyTorch's two exporters.
"""

import contextlib
import io
import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import zoo

Axes = dict[int, str]
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
LAYERS = 6
CACHE = [f"{kind}_{layer}" for layer in range(LAYERS) for kind in ("key", "value")]


def export(
    name: str,
    dynamo: bool,
    load: Callable[[Any], Any],
    forward: Callable[..., Any],
    inputs: dict[str, tuple[tuple[int, ...], Axes]],
    outputs: list[str],
) -> Path:
    """`inputs` gives an example shape and the dynamic axes of each. Ids and masks are int64."""
    path = zoo.folder() / f"{name}-{'dynamo' if dynamo else 'torchscript'}.onnx"
    if path.exists():
        return path
    import torch
    import transformers

    def call(self: Any, *tensors: Any) -> Any:
        return forward(self.model, *tensors)

    module = type("Exported", (torch.nn.Module,), {"forward": call})()
    transformers.logging.set_verbosity_error()
    module.model = load(transformers)
    examples = tuple(
        torch.ones(shape, dtype=torch.int64 if key.endswith(("ids", "mask")) else torch.float32)
        for key, (shape, _) in inputs.items()
    )
    axes = {key: dynamic for key, (_, dynamic) in inputs.items()}
    shapes = {"dynamic_shapes": (tuple(axes.values()),), "external_data": False}
    partial = path.with_suffix(".partial")
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            examples,
            str(partial),
            input_names=list(inputs),
            output_names=outputs,
            dynamo=dynamo,
            **(shapes if dynamo else {"dynamic_axes": axes, "opset_version": 17}),
        )
    return partial.rename(path)


def distilgpt2(dynamo: bool) -> Path:
    def forward(model: Any, ids: Any, mask: Any, positions: Any, *past: Any) -> Any:
        from transformers import DynamicCache

        cache = DynamicCache()
        for layer in range(LAYERS):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        result = model(ids, attention_mask=mask, position_ids=positions, past_key_values=cache)
        return result.logits, *(x for layer in cache.layers for x in (layer.keys, layer.values))

    tokens = ((2, 3), {0: "batch", 1: "seq"})
    inputs: dict[str, tuple[tuple[int, ...], Axes]] = {
        "input_ids": tokens,
        "attention_mask": ((2, 8), {0: "batch", 1: "total"}),
        "position_ids": tokens,
        **{f"past_{name}": ((2, 12, 5, 64), {0: "batch", 2: "past"}) for name in CACHE},
    }
    return export(
        "distilgpt2",
        dynamo,
        lambda hub: hub.GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2"),
        forward,
        inputs,
        ["logits", *(f"present_{name}" for name in CACHE)],
    )


def load_whisper(hub: Any) -> Any:
    return hub.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")


def whisper_encoder(dynamo: bool) -> Path:
    return export(
        "whisper-encoder",
        dynamo,
        load_whisper,
        lambda model, features: model.model.encoder(features).last_hidden_state,
        {"features": ((2, 80, 3000), {0: "batch"})},
        ["states"],
    )


def whisper_decoder(dynamo: bool) -> Path:
    def forward(model: Any, ids: Any, audio: Any) -> Any:
        mask = ids.new_ones(ids.shape)  # Without one it runs an op that TorchScript cannot export.
        states = model.model.decoder(ids, mask, encoder_hidden_states=audio, use_cache=False)
        return model.proj_out(states.last_hidden_state)

    inputs: dict[str, tuple[tuple[int, ...], Axes]] = {
        "input_ids": ((2, 5), {0: "batch", 1: "seq"}),
        "audio": ((2, 1500, 384), {0: "batch", 1: "frames"}),
    }
    return export("whisper-decoder", dynamo, load_whisper, forward, inputs, ["logits"])


def vit(dynamo: bool) -> Path:
    return export(
        "vit",
        dynamo,
        lambda hub: hub.ViTForImageClassification.from_pretrained("google/vit-base-patch16-224"),
        lambda model, image: model(image).logits,
        {"image": ((2, 3, 224, 224), {0: "batch"})},
        ["logits"],
    )


def detr(dynamo: bool) -> Path:
    def forward(model: Any, image: Any, mask: Any) -> Any:
        result = model(image, pixel_mask=mask)
        return result.logits, result.pred_boxes

    inputs: dict[str, tuple[tuple[int, ...], Axes]] = {
        "image": ((2, 3, 200, 264), {0: "batch", 2: "height", 3: "width"}),
        "pixel_mask": ((2, 200, 264), {0: "batch", 1: "height", 2: "width"}),
    }
    return export(
        "detr",
        dynamo,
        lambda hub: hub.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50"),
        forward,
        inputs,
        ["logits", "boxes"],
    )


def published(repository: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(repository, file))


def piper() -> Path:
    return published("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")


def kokoro(file: str) -> Path:
    return published("onnx-community/Kokoro-82M-v1.0-ONNX", file)


def minilm_int8() -> Path:
    return published("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")


def minilm_4bit() -> Path:
    path = zoo.folder() / "minilm-4bit.onnx"
    if not path.exists():
        from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

        logging.disable(logging.INFO)
        quantiser = MatMulNBitsQuantizer(str(zoo.minilm()), block_size=32)
        quantiser.process()
        quantiser.model.save_model_to_file(str(path))
    return path


def minilm_optimised() -> Path:
    """With the com.microsoft ops of ONNX Runtime's transformer optimiser."""
    path = zoo.folder() / "minilm-optimised.onnx"
    if not path.exists():
        from onnxruntime.transformers.optimizer import optimize_model

        optimize_model(str(zoo.minilm()), "bert", opt_level=0).save_model_to_file(str(path))
    return path


def smollm2(dynamo: bool) -> Path:
    """Without a cache. Its rotary angles are computed from the positions that it is given."""
    tokens = ((2, 3), {0: "batch", 1: "seq"})
    return export(
        "smollm2",
        dynamo,
        lambda hub: hub.AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype="float32"),
        lambda model, ids, mask, positions: (
            model(ids, attention_mask=mask, position_ids=positions, use_cache=False).logits,
        ),
        {"input_ids": tokens, "attention_mask": tokens, "position_ids": tokens},
        ["logits"],
    )
