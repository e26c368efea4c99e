"""Compares pretrained models with ONNX Runtime at three shapes each, and times the first shape.

Each is compiled once, as it was published or exported. Arguments choose models by part of a name.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import exports
import numpy as np
import zoo
from harness import Tensors, WeftError, compare, reference, run, time_both, weft

RANDOM = np.random.default_rng(0)
LEAST_COSINE = 0.999


def floats(*shape: int) -> Any:
    return RANDOM.standard_normal(shape, dtype=np.float32)


def decoding(batch: int, length: int, past: int) -> Tensors:
    return {
        "input_ids": RANDOM.integers(0, 50257, (batch, length)),
        "attention_mask": np.ones((batch, past + length), np.int64),
        "position_ids": np.tile(np.arange(past, past + length), (batch, 1)),
        **{f"past_{name}": floats(batch, 12, past, 64) for name in exports.CACHE},
    }


def transcribing(batch: int, length: int, frames: int) -> Tensors:
    tokens = RANDOM.integers(0, 50000, (batch, length))
    return {"input_ids": tokens, "audio": floats(batch, frames, 384)}


def detecting(batch: int, height: int, width: int) -> Tensors:
    mask = np.ones((batch, height, width), np.int64)
    mask[1:, :, width * 2 // 3 :] = 0
    return {"image": floats(batch, 3, height, width), "pixel_mask": mask}


def speaking(phonemes: int) -> Tensors:
    ids = np.zeros((1, phonemes), np.int64)
    ids[0, ::2] = RANDOM.integers(14, 38, (phonemes + 1) // 2)
    silent_noise = np.array([0, 1, 0], np.float32)
    return {"input": ids, "input_lengths": np.array([phonemes]), "scales": silent_noise}


def embedding(batch: int, length: int) -> Tensors:
    return zoo.inputs_for(zoo.text_dims(batch, length))


Case = tuple[Callable[[], Path], Callable[..., Tensors], list[tuple[int, ...]]]
TEXTS: list[tuple[int, ...]] = [(1, 128), (3, 33), (1, 7)]
EXPORTED: dict[
    str, tuple[Callable[[bool], Path], Callable[..., Tensors], list[tuple[int, ...]]]
] = {
    "distilgpt2": (exports.distilgpt2, decoding, [(1, 1, 64), (1, 17, 0), (3, 5, 11)]),
    "whisper-tiny encoder": (
        exports.whisper_encoder,
        lambda batch: {"features": floats(batch, 80, 3000)},
        [(1,), (2,), (3,)],
    ),
    "whisper-tiny decoder": (
        exports.whisper_decoder,
        transcribing,
        [(1, 16, 1500), (2, 1, 1500), (3, 7, 333)],
    ),
    "ViT-base": (exports.vit, lambda n: {"image": floats(n, 3, 224, 224)}, [(1,), (2,), (3,)]),
    "DETR-ResNet-50": (exports.detr, detecting, [(1, 480, 640), (2, 201, 333), (1, 97, 130)]),
}
CASES: dict[str, Case] = {
    **{
        f"{name}, {exporter}": (partial(make, exporter == "dynamo"), feed, shapes)
        for name, (make, feed, shapes) in EXPORTED.items()
        for exporter in ("TorchScript", "dynamo")
    },
    "Piper, LJSpeech": (exports.piper, speaking, [(61,), (9,), (150,)]),
    "MiniLM, int8": (exports.minilm_int8, embedding, TEXTS),
    "MiniLM, 4 bits": (exports.minilm_4bit, embedding, TEXTS),
    "MiniLM, optimised": (exports.minilm_optimised, embedding, TEXTS),
}


def cosine(program: Path, session: Any, inputs: Tensors) -> float:
    """A value that rounds to the other side of a step differs by the whole step."""
    ours = run(program, inputs, ["last_hidden_state"])[0].astype(np.float64).ravel()
    theirs = session.run(None, inputs)[0].astype(np.float64).ravel()
    return float(ours @ theirs / np.linalg.norm(ours) / np.linalg.norm(theirs))


def report(name: str, case: Case) -> bool:
    make, feed, shapes = case
    model, program = make(), zoo.folder() / "unmodified.weft"
    weft("compile", model, "-o", program)
    session = reference(model, optimise=False)
    RANDOM.bit_generator.state = np.random.default_rng(0).bit_generator.state
    cells, matched = [], True
    for shape in shapes:
        if name.endswith(("int8", "bits")):
            similarity = cosine(program, session, feed(*shape))
            cells.append(f"{similarity:.4f}")
            matched &= similarity >= LEAST_COSINE
            continue
        try:
            cells.append(f"{compare(program, session, feed(*shape)):.0e}")
        except WeftError as problem:
            cells.append(str(problem))
            matched = False
    del session
    ours, theirs = time_both(program, model, feed(*shapes[0]))
    match = ", ".join(cells) + ("" if matched else " (MISS)")
    times = f"{ours:.1f} | {theirs:.1f} | {ours / theirs:.2f}"
    print(f"| {name} | {' x '.join(map(str, shapes[0]))} | {match} | {times} |", flush=True)
    return matched


def main() -> int:
    print("| Model | Timed at | Errors, or cosines | Weft, ms | ONNX Runtime, ms | Ratio |")
    print("|---|---|---|--:|--:|--:|")
    chosen = [name for name in CASES if any(part in name for part in sys.argv[1:] or [""])]
    matched = [report(name, CASES[name]) for name in chosen]
    return 0 if all(matched) else 1


if __name__ == "__main__":
    sys.exit(main())
