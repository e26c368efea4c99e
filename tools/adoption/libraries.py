"""Runs libraries that were written for ONNX Runtime, unmodified, and compares their results.

Each runs on ONNX Runtime's CPU provider, with Weft as the module `onnxruntime`, and on Weft's
provider. Arguments choose libraries by name.
"""

import importlib
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import weft

MINILM = "Xenova/all-MiniLM-L6-v2"
SENTENCES = ["Weft runs a model at any shape.", "A short one.", "The loom stands by the window."]
load = importlib.import_module


def rapidocr() -> list[Any]:
    cv2 = load("cv2")
    page = np.full((160, 640, 3), 255, np.uint8)
    for row, line in enumerate(SENTENCES):
        cv2.putText(page, line, (12, 40 + 48 * row), cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 0, 0), 2)
    result = load("rapidocr").RapidOCR()(page)
    assert len(result.txts) == len(SENTENCES)
    return [result.txts, result.boxes, result.scores]


def magika() -> list[Any]:
    root = Path(__file__).parents[2]
    paths = [root / name for name in ["README.md", "setup", "api/c/weft.h", "tools/tidy.py"]]
    results = load("magika").Magika().identify_paths(paths)
    return [[str(result.output.label) for result in results], [result.score for result in results]]


def fastembed() -> list[Any]:
    embedding = load("fastembed").TextEmbedding
    kinds = load("fastembed.common.model_description")
    source = kinds.ModelSource(hf=MINILM)
    embedding.add_custom_model(MINILM, kinds.PoolingType.MEAN, True, source, dim=384)
    folder = load("huggingface_hub").snapshot_download(
        MINILM, allow_patterns=["*.json", "onnx/model.onnx"]
    )
    return list(embedding(MINILM, specific_model_path=folder).embed(SENTENCES, batch_size=2))


def optimum() -> list[Any]:
    model = load("optimum.onnxruntime").ORTModelForFeatureExtraction.from_pretrained(
        MINILM, subfolder="onnx", file_name="model.onnx"
    )
    tokenizer = load("transformers").AutoTokenizer.from_pretrained(MINILM)
    tokens = tokenizer(SENTENCES, padding=True, return_tensors="pt")
    return [model.to("cpu")(**tokens).last_hidden_state.numpy()]


def optimum_generate() -> list[Any]:
    """It exports the model, and decodes with a key/value cache."""
    name = "distilbert/distilgpt2"
    model = load("optimum.onnxruntime").ORTModelForCausalLM.from_pretrained(name, export=True)
    tokens = load("transformers").AutoTokenizer.from_pretrained(name)(
        SENTENCES[2], return_tensors="pt"
    )
    return [model.generate(**tokens, max_new_tokens=12, do_sample=False).numpy()]


def silero_vad() -> list[Any]:
    model = load("silero_vad").load_silero_vad(onnx=True)
    time = np.arange(16000, dtype=np.float32) / 16000
    vowel = sum(np.sin(2 * np.pi * 130 * k * time * (1 + time / 9)) / k for k in range(1, 20))
    audio = load("torch").from_numpy(np.float32(vowel * np.sin(9 * time) ** 2 / 4))
    return [model.audio_forward(audio, 16000).numpy()]


def piper() -> list[Any]:
    fetch, library = load("huggingface_hub").hf_hub_download, load("piper")
    stem = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    voice = library.PiperVoice.load(
        *(fetch("rhasspy/piper-voices", stem + x) for x in ["", ".json"])
    )
    no_noise = library.SynthesisConfig(noise_scale=0, noise_w_scale=0)
    return [chunk.audio_float_array for chunk in voice.synthesize(SENTENCES[1], no_noise)]


LIBRARIES: dict[str, Callable[[], list[Any]]] = {
    job.__name__: job
    for job in [rapidocr, magika, fastembed, optimum, optimum_generate, silero_vad, piper]
}


def put_on_provider() -> None:
    """Every session gets Weft's provider, and may leave no node to the CPU."""
    ort, name = load("onnxruntime"), "WeftExecutionProvider"
    ort.register_execution_provider_library(name, weft.provider_library())
    original = ort.InferenceSession.__init__

    def start(session: Any, path_or_bytes: Any, *_: Any, **__: Any) -> None:
        options = ort.SessionOptions()
        options.add_provider_for_devices([d for d in ort.get_ep_devices() if d.ep_name == name], {})
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        original(session, path_or_bytes, options, enable_fallback=False)

    ort.InferenceSession.__init__ = start


def results(library: str, way: str) -> list[Any]:
    with tempfile.NamedTemporaryFile() as file:
        command = [sys.executable, __file__, "--child", library, way, file.name]
        child = subprocess.run(command, capture_output=True, text=True)
        assert child.returncode == 0, child.stderr[-2000:]
        return list(pickle.load(file))


def compare(actual: list[Any], expected: list[Any]) -> None:
    """By the tolerance of `weft check`."""
    assert expected
    for ours, theirs in zip(map(np.asarray, actual), map(np.asarray, expected), strict=True):
        if theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, 1e-3, 1e-4 * np.abs(theirs).max(), strict=True)
        else:
            np.testing.assert_array_equal(ours, theirs, strict=True)


def run_child(library: str, way: str, output: str) -> int:
    if way == "module":
        sys.modules["onnxruntime"] = weft
    elif way == "provider":
        put_on_provider()
    Path(output).write_bytes(pickle.dumps(LIBRARIES[library]()))
    return 0


def main() -> int:
    if sys.argv[1:2] == ["--child"]:
        return run_child(*sys.argv[2:])
    status = 0
    for library in sys.argv[1:] or LIBRARIES:
        expected = results(library, "cpu")
        for way in ["module", "provider"]:
            try:
                compare(results(library, way), expected)
                print(f"{library}, by the {way}: equal", flush=True)
            except AssertionError as problem:
                print(f"{library}, by the {way}: FAILED\n{problem}", flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
