"""Times SmolLM2-135M in 4 bits under Weft, ONNX Runtime and llama.cpp, each in its own process.

llama.cpp is built from source for this machine, and gets random weights of the same shapes.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import exports
import numpy as np
import packaged
import zoo
from decoding import Decoder

# From tokens, and how many came before them, to the next token.
Step = Callable[[list[int], int], int]
ENGINES = ["weft", "onnxruntime", "llama.cpp"]
LAYERS, WIDTH, HIDDEN, HEADS, KV_HEADS, VOCABULARY = 30, 576, 1536, 9, 3, 49152


def write_gguf(path: Path) -> None:
    import gguf

    out, random = gguf.GGUFWriter(path, "llama"), np.random.default_rng(0)
    settings = {"block_count": LAYERS, "context_length": 8192, "embedding_length": WIDTH}
    settings |= {"feed_forward_length": HIDDEN, "head_count": HEADS, "head_count_kv": KV_HEADS}
    settings |= {"rope_dimension_count": WIDTH // HEADS, "vocab_size": VOCABULARY, "file_type": 2}
    for name, value in settings.items():
        getattr(out, f"add_{name}")(value)
    out.add_layer_norm_rms_eps(1e-5)
    out.add_tokenizer_model("none")
    narrow = WIDTH // HEADS * KV_HEADS
    layer = {"attn_norm": [WIDTH], "attn_q": [WIDTH, WIDTH], "attn_k": [narrow, WIDTH]}
    layer |= {"attn_v": [narrow, WIDTH], "attn_output": [WIDTH, WIDTH], "ffn_norm": [WIDTH]}
    layer |= {"ffn_gate": [HIDDEN, WIDTH], "ffn_up": [HIDDEN, WIDTH], "ffn_down": [WIDTH, HIDDEN]}
    shapes = {"token_embd": [VOCABULARY, WIDTH], "output_norm": [WIDTH]}
    shapes |= {f"blk.{n}.{name}": shape for n in range(LAYERS) for name, shape in layer.items()}
    kind = gguf.GGMLQuantizationType.Q4_0
    for name, shape in shapes.items():
        values = random.standard_normal(shape, dtype=np.float32) / 50
        if len(shape) == 1:
            out.add_tensor(f"{name}.weight", values + 1)
        else:
            out.add_tensor(f"{name}.weight", gguf.quantize(values, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def llama_step(path: Path) -> Step:
    import llama_cpp as llama

    llama.llama_backend_init()
    model = llama.llama_model_load_from_file(bytes(path), llama.llama_model_default_params())
    options = llama.llama_context_default_params()
    options.n_ctx = 2048
    options.n_threads = options.n_threads_batch = len(os.sched_getaffinity(0))
    context = llama.llama_init_from_model(model, options)

    def step(ids: list[int], past: int) -> int:
        if not past:
            llama.llama_memory_clear(llama.llama_get_memory(context), True)
        tokens = (llama.llama_token * len(ids))(*ids)
        if llama.llama_decode(context, llama.llama_batch_get_one(tokens, len(ids))) != 0:
            raise RuntimeError("llama.cpp failed")
        logits = llama.llama_get_logits_ith(context, -1)
        return int(np.ctypeslib.as_array(logits, (VOCABULARY,)).argmax())

    return step


def onnx_step(engine: str, path: Path) -> Step:
    decoder = Decoder(
        path, **({"state": "auto", "last_position": ["logits"]} if engine == "weft" else {})
    )

    def step(ids: list[int], past: int) -> int:
        if not past:
            decoder.reset()
        return int(decoder.logits(np.array([ids]))[0, -1].argmax())

    return step


def measure(step: Step) -> dict[str, float]:
    report = {}
    for past in (16, 1000):
        ids, times = [1000 + n % 8 for n in range(past)], []
        for seen in [0, *range(past, past + 24)]:
            start = time.perf_counter()
            ids = [step(ids, seen)]
            times.append((time.perf_counter() - start) * 1e3)
        report[f"A token after {past:,}, ms"] = statistics.median(times[5:])
    report["A prompt of 1,000, ms"] = times[0]
    report["Peak memory, MiB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return report


def main() -> None:
    sys.path.append(str(packaged.installed("llama", "llama-cpp-python diskcache gguf")))
    model, gguf = packaged.genai(exports.SMOLLM2), zoo.folder() / "q4_0.gguf"
    if sys.argv[1:] == ["gguf"]:
        return write_gguf(gguf)
    if engine := "".join(sys.argv[1:]):
        step = llama_step(gguf) if engine == "llama.cpp" else onnx_step(engine, model)
        return print(json.dumps(measure(step)))

    def child(argument: str) -> Any:
        return subprocess.check_output(
            [sys.executable, __file__, argument], stderr=subprocess.DEVNULL
        )

    if not gguf.exists():
        child("gguf")
    child("weft")  # Fills the kernel cache, so that the driver's compiler is not in the peak.
    rounds = [[json.loads(child(engine)) for engine in ENGINES] for _ in range(3)]
    print("| | Weft | ONNX Runtime | llama.cpp | Over the better |\n|---|--:|--:|--:|--:|")
    for row in rounds[0][0]:
        ours, *peers = (statistics.median(r[i][row] for r in rounds) for i in range(len(ENGINES)))
        cells = " | ".join(f"{value:,.1f}" for value in (ours, *peers))
        print(f"| {row} | {cells} | {ours / min(peers):.2f} |")


if __name__ == "__main__":
    main()
