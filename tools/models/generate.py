"""Generates 64 tokens with distilgpt2 under examples/generate.cc and under ONNX Runtime."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import exports
import numpy as np
from harness import reference

COUNT = 64


def under_weft(model: Path, prompt: list[int]) -> tuple[list[int], float, int]:
    example = Path(os.environ["WEFT"]).parents[1] / "examples/generate"
    text = subprocess.check_output([example, model, str(COUNT), *map(str, prompt)], text=True)
    tokens, milliseconds, builds = (line.split(": ")[1] for line in text.splitlines())
    return list(map(int, tokens.split())), float(milliseconds), int(builds)


def under_onnx_runtime(model: Path, prompt: list[int]) -> tuple[list[int], float]:
    session = reference(model, optimise=True)
    cache = [np.zeros((1, 12, 0, 64), np.float32)] * len(exports.CACHE)
    tokens, times = list(prompt), []
    for _ in range(COUNT):
        start, past = time.perf_counter(), cache[0].shape[2]
        inputs = {
            "input_ids": np.array([tokens[past:]]),
            "attention_mask": np.ones((1, len(tokens)), np.int64),
            "position_ids": np.arange(past, len(tokens))[None],
            **{f"past_{name}": part for name, part in zip(exports.CACHE, cache, strict=True)},
        }
        logits, *cache = session.run(None, inputs)
        tokens.append(int(logits[0, -1].argmax()))
        times.append((time.perf_counter() - start) * 1e3)
    return tokens, statistics.median(times)


def main() -> int:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    prompt = tokenizer.encode("A weaver passes the weft through the warp, and")
    model = exports.distilgpt2(dynamo=False)
    rounds = [(under_weft(model, prompt), under_onnx_runtime(model, prompt)) for _ in range(5)]
    same = all(ours[0] == theirs[0] for ours, theirs in rounds)
    builds = sum(ours[2] for ours, _ in rounds)
    ours_ms, theirs_ms = (statistics.median(pair[side][1] for pair in rounds) for side in (0, 1))
    print(tokenizer.decode(rounds[0][0][0]))
    print(f"\nThe tokens are {'the same' if same else 'DIFFERENT'}; {builds} builds after load.")
    times = f"Weft {ours_ms:.1f} ms, ONNX Runtime {theirs_ms:.1f} ms"
    print(f"For each token: {times}, ratio {ours_ms / theirs_ms:.2f}")
    return 0 if same and builds == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
