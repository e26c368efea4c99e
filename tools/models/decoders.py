"""Runs exported decoders with `state="auto"`, and compares each step's logits with ONNX Runtime's.

Each family is two layers of random weights, through onnxruntime-genai's builder. Arguments choose
by part of a name.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import exports
import numpy as np
import onnx
import packaged
import zoo
from decoding import Decoder

FAMILIES: dict[str, dict[str, Any]] = {
    "llama": {},
    "qwen2": {},
    "qwen3": {"head_dim": 64},
    "phi3": {"pad_token_id": 0, "original_max_position_embeddings": 256},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
}
# About 900 tokens of Python's manual. Over fewer, chance moves a perplexity by 1%.
TEXT = topics["execmodel"][:4000]


def tiny(family: str, provider: str) -> Path:
    folder = zoo.folder() / f"tiny-{family}"
    if not (folder / "tokenizer.json").exists():
        import torch
        import transformers

        torch.manual_seed(0)
        sizes = {"hidden_size": 256, "intermediate_size": 384, "num_hidden_layers": 2}
        sizes |= {"num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": 512}
        config = transformers.AutoConfig.for_model(
            family, max_position_embeddings=256, eos_token_id=2, **sizes, **FAMILIES[family]
        )
        transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
        transformers.AutoTokenizer.from_pretrained(exports.SMOLLM2).save_pretrained(folder)
    return packaged.genai(folder, provider)


def norms_before(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    """Takes the norms of queries and keys out of an attention: no CPU kernel has them within."""
    make, names, nodes = onnx.helper.make_node, node.input[14:], []
    settings = {a.name: a for a in node.attribute}
    if node.op_type != "GroupQueryAttention" or not names:
        return []
    epsilon = settings["qk_norm_epsilon"].f
    for i, heads in enumerate([settings["num_heads"].i, settings["kv_num_heads"].i]):
        x = node.input[i]
        nodes += [
            make("Constant", [], [f"{x}/by head"], value_ints=[0, 0, heads, -1]),
            make("Constant", [], [f"{x}/flat"], value_ints=[0, 0, -1]),
            make("Reshape", [x, f"{x}/by head"], [f"{x}/1"]),
            make("SimplifiedLayerNormalization", [f"{x}/1", names[i]], [f"{x}/2"], epsilon=epsilon),
            make("Reshape", [f"{x}/2", f"{x}/flat"], [f"{x}/3"]),
        ]
        node.input[i] = f"{x}/3"
    del node.input[9:]
    return nodes


def in_floats(path: Path) -> Path:
    """A copy for which ONNX Runtime does not round activations to bytes."""
    model = onnx.load(path, load_external_data=False)
    model.graph.node.extend([norm for node in model.graph.node for norm in norms_before(node)])
    for node in model.graph.node:
        for attribute in node.attribute:
            if attribute.name == "accuracy_level":
                attribute.i = 0
    copy = path.with_name("in_floats.onnx")
    copy.write_bytes(model.SerializeToString())
    return copy


def worst_error(path: Path) -> float:
    """Over a prompt, single tokens and a second prompt, as a share of the greatest logit."""
    ours = Decoder(path, state="auto", last_position=["logits"], activations="float")
    theirs, random, worst = Decoder(in_floats(path)), np.random.default_rng(0), 0.0
    audio = {"encoder_hidden_states": random.standard_normal((1, 1500, 384), np.float32)}
    for count in [62, 1, 1, 1, *([] if "whisper" in str(path) else [5]), 1]:
        ids = random.integers(0, 512, (1, count))
        expected = theirs.logits(ids, **audio)[:, -1:].astype(np.float32)
        error = np.abs(ours.logits(ids, **audio) - expected).max() / np.abs(expected).max()
        worst = float(np.maximum(worst, error))
    return worst


def quality(path: Path) -> bool:
    """Greedy tokens with float activations, and perplexity with bytes."""
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(path.with_name("tokenizer.json")))
    ids = np.array([tokenizer.encode(TEXT).ids])
    texts, perplexities = [], []
    for decoder in Decoder(path, state="auto", activations="float"), Decoder(in_floats(path)):
        tokens = [decoder.logits(ids[:, :12])[:, -1:].argmax(-1)]
        while len(tokens) < 64:
            tokens.append(decoder.logits(tokens[-1]).argmax(-1))
        texts.append(np.concatenate(tokens))
    for decoder in Decoder(path, state="auto"), Decoder(path):
        parts = [ids[:, :40], *np.split(ids[:, 40:-1], ids.shape[1] - 41, axis=1)]
        logits = np.concatenate([decoder.logits(part)[0] for part in parts]).astype(np.float64)
        losses = np.log(np.exp(logits).sum(-1)) - logits[np.arange(len(logits)), ids[0, 1:]]
        perplexities.append(float(np.exp(losses.mean())))
    same = int((texts[0] == texts[1]).sum())
    print(f"{same} of 64 greedy tokens equal; perplexity {perplexities[0]:.3f} against", end=" ")
    print(f"{perplexities[1]:.3f}")
    return same == 64 and abs(perplexities[0] / perplexities[1] - 1) <= 0.01


def optimum_text(model: str) -> Path:
    return packaged.optimum(model, "text-generation-with-past") / "model.onnx"


MODELS: dict[str, Callable[[], Path]] = {
    **{f"{f}, {p}": partial(tiny, f, p) for f in FAMILIES for p in ("cpu", "webgpu")},
    "Optimum, SmolLM2": partial(optimum_text, exports.SMOLLM2),
    "Optimum, distilgpt2": partial(optimum_text, "distilbert/distilgpt2"),
    "Optimum, Whisper merged": packaged.whisper_merged,
}


def main() -> int:
    def is_chosen(name: str) -> bool:
        return any(part in name for part in sys.argv[1:] or [""])

    passed = True
    for name in filter(is_chosen, MODELS):
        error = worst_error(MODELS[name]())
        passes = error <= (1e-2 if "webgpu" in name else 1e-4)  # Those are in float16.
        print(f"{'ok  ' if passes else 'FAIL'} {name}: {error:.1e}", flush=True)
        passed &= passes
    if is_chosen("quality"):
        passed &= quality(packaged.genai(exports.SMOLLM2))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
