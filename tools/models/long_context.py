"""Reports how many of SmolLM2-135M's top tokens fp16 keeps, early and far into its context."""

import sys
from pathlib import Path

import exports
import numpy as np
import zoo
from harness import reference, run, weft
from transformers import AutoTokenizer

TOKENS = 512
TEXT = Path(__file__).parents[2] / "LICENSE"


def main() -> int:
    ids = np.array(
        [AutoTokenizer.from_pretrained(exports.SMOLLM2).encode(TEXT.read_text())[:TOKENS]]
    )
    program = zoo.folder() / "smollm2.weft"
    least = 1.0
    for dynamo in (False, True):
        model = exports.smollm2(dynamo)
        weft("compile", model, "-o", program, "--precision=fp16", *sys.argv[1:])
        session = reference(model, optimise=True)
        for start in (0, 7000):
            positions = start + np.arange(TOKENS)[None]
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "position_ids": positions,
            }
            tops = [
                each[0].argmax(-1)
                for each in (run(program, inputs, ["logits"]), session.run(None, inputs))
            ]
            kept = float(np.mean(tops[0] == tops[1]))
            size = program.stat().st_size >> 20
            print(f"{model.name}, {size} MiB, from position {start}: {kept:.1%} kept", flush=True)
            least = min(least, kept)
    return 0 if least >= 0.99 else 1


if __name__ == "__main__":
    sys.exit(main())
