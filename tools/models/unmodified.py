"""Compares pretrained models with ONNX Runtime at three shapes each, and times the first shape.

Each is compiled once, as it was published or exported. Arguments choose models by part of a name.
KOKORO_VOICE names a voice's .bin file; without one, Kokoro gets a seeded random voice.
"""

import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import exports
import judges
import numpy as np
import packaged
import zoo
from harness import Tensors, WeftError, compare, reference, run, time_both, weft
from matplotlib import cbook
from PIL import Image, ImageDraw

RANDOM = np.random.default_rng(0)
SENTENCES = [
    "ðə kwˈɪk bɹˈWn fˈɑks ʤˈʌmps ˈOvəɹ ðə lˈAzi dˈɔɡ.",  # noqa: RUF001
    "ɡˈʊd mˈɔɹnɪŋ.",  # noqa: RUF001
    "ðə wˈɛðəɹ ɪz vˈɛɹi nˈIs tədˈA.",  # noqa: RUF001
]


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


def reading(sentence: int) -> Tensors:
    vocabulary = json.loads(exports.kokoro("tokenizer.json").read_text())["model"]["vocab"]
    ids = [vocabulary[phoneme] for phoneme in SENTENCES[sentence]]
    style = floats(1, 256) / 8
    if voice := os.environ.get("KOKORO_VOICE"):
        style = np.fromfile(voice, np.float32).reshape(-1, 1, 256)[len(ids)]
    return {"input_ids": np.array([[0, *ids, 0]]), "style": style, "speed": np.ones(1, np.float32)}


def listening(batch: int, rate: int) -> Tensors:
    samples = floats(batch, 576 * rate // 16000) / 10
    return {"input": samples, "state": floats(2, batch, 128) / 10, "sr": np.array(rate)}


def picture(name: str, batch: int, height: int, width: int) -> Tensors:
    """A portrait with a caption, so that detectors find something."""
    image = Image.open(cbook.get_sample_data("grace_hopper.jpg")).resize((width, height))
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, height - 32, width, height), "white")
    draw.text((4, height - 30), "Any shape at all", "black", font_size=22)
    pixels = np.asarray(image, np.float32).transpose(2, 0, 1) / 255
    return {name: pixels + floats(batch, 3, height, width) / 100}


def merged_step(batch: int, length: int, past: int) -> Tensors:
    """As Optimum feeds it: the first step has a stand-in for each cache."""
    feed = {
        "input_ids": RANDOM.integers(0, 50000, (batch, length)),
        "encoder_hidden_states": floats(batch, 1500, 384),
        "cache_position": np.arange(past, past + length),
        "use_cache_branch": np.array([past > 0]),
    }
    for layer in range(4):
        for kind in ("key", "value"):
            name = f"past_key_values.{layer}.{{}}.{kind}"
            feed[name.format("decoder")] = floats(batch, 6, max(past, 1), 64)
            feed[name.format("encoder")] = floats(batch, 6, 1500 if past else 1, 64)
    return feed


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
    **{
        f"Silero VAD {n}": (
            partial(packaged.silero, n),
            listening,
            [(1, 16000), (3, 16000), (2, 8000)],
        )
        for n in (5, 6)
    },
    **{
        f"PP-OCR, {job}": (partial(packaged.rapidocr, job), partial(picture, "x"), shapes)
        for job, shapes in dict[str, list[tuple[int, ...]]](
            det=[(1, 320, 320), (2, 96, 160), (1, 32, 64)],
            cls=[(1, 48, 192), (3, 48, 192), (2, 32, 100)],
            rec=[(1, 48, 320), (3, 48, 133), (2, 48, 100)],
        ).items()
    },
    "YOLO11n": (
        packaged.yolo,
        partial(picture, "images"),
        [(1, 320, 320), (2, 160, 224), (1, 256, 192)],
    ),
    "whisper-tiny, merged decoder": (
        packaged.whisper_merged,
        merged_step,
        [(1, 1, 9), (1, 4, 0), (2, 1, 3)],
    ),
    "Kokoro": (partial(exports.kokoro, "onnx/model.onnx"), reading, [(0,), (1,), (2,)]),
    "Kokoro, quantised": (
        partial(exports.kokoro, "onnx/model_quantized.onnx"),
        reading,
        [(0,), (1,), (2,)],
    ),
}
# Optimum's first step gives one name to two sizes.
FLAGS = {"whisper-tiny, merged decoder": ["--split-dim", "encoder_sequence_length"]}
JUDGES = {
    "Piper, LJSpeech": judges.HEARD,
    "MiniLM, int8": judges.RANKED,
    "Kokoro": judges.HEARD,
    "Kokoro, quantised": judges.HEARD,
}


def verdicts(name: str, model: Path, program: Path, feeds: list[Tensors]) -> list[tuple[str, bool]]:
    if name.startswith("Kokoro"):
        model = judges.with_real_edge_bins(model, zoo.folder() / "reference.onnx")
    session = reference(model, optimise=False)
    if name in JUDGES:
        first = session.get_outputs()[0].name
        return [
            JUDGES[name].verdict(run(program, feed, [first])[0], session.run(None, feed)[0], others)
            for feed, others in zip(feeds, judges.perturbed(model, feeds), strict=True)
        ]
    found = []
    for feed in feeds:
        try:
            found.append((f"{compare(program, session, feed):.0e}", True))
        except WeftError as problem:
            found.append((str(problem), False))
    return found


def report(name: str, case: Case) -> bool:
    make, feed, shapes = case
    model, program = make(), zoo.folder() / "unmodified.weft"
    weft("compile", model, "-o", program, *FLAGS.get(name, []))
    RANDOM.bit_generator.state = np.random.default_rng(0).bit_generator.state
    names = {port.name for port in reference(model, optimise=False).get_inputs()}
    feeds = [{k: v for k, v in feed(*shape).items() if k in names} for shape in shapes]
    cells, passes = zip(*verdicts(name, model, program, feeds), strict=True)
    ours, theirs = time_both(program, model, feeds[0])
    match = ", ".join(cells) + ("" if all(passes) else " (MISS)")
    times = f"{ours:.1f} | {theirs:.1f} | {ours / theirs:.2f}"
    print(f"| {name} | {' x '.join(map(str, shapes[0]))} | {match} | {times} |", flush=True)
    return all(passes)


def main() -> int:
    print("| Model | Timed at | Errors, or distances | Weft, ms | ONNX Runtime, ms | Ratio |")
    print("|---|---|---|--:|--:|--:|")
    chosen = [name for name in CASES if any(part in name for part in sys.argv[1:] or [""])]
    matched = [report(name, CASES[name]) for name in chosen]
    return 0 if all(matched) else 1


if __name__ == "__main__":
    sys.exit(main())
