"""Ranks sentences by how close they are to a question, with pretrained MiniLM.

    pip install huggingface_hub "tokenizers>=1"
    python examples/similarity.py

With --onnxruntime the same lines run on ONNX Runtime.
"""

import sys

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

if "--onnxruntime" in sys.argv:
    import onnxruntime as runtime
else:
    import weft as runtime

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
QUESTION = "How do I run a neural network on my phone's graphics chip?"
SENTENCES = [
    "The bread needs another ten minutes in the oven.",
    "Mobile GPUs can execute deep learning models through OpenCL.",
    "My phone's battery drains quickly in cold weather.",
    "She trained a large language model on a cluster.",
    "The river floods the meadow every spring.",
    "A graphics card draws the frames of a game.",
]


def main() -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.padding = None
    encode = tokenizer.compile().encode
    session = runtime.InferenceSession(hf_hub_download(REPOSITORY, "onnx/model.onnx"))

    embeddings = []
    for text in [QUESTION, *SENTENCES]:
        ids = np.array([encode(text).ids], np.int64)
        feeds = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = session.run(None, feeds)[0][0].mean(axis=0)
        embeddings.append(mean / np.linalg.norm(mean))
    scores = np.array(embeddings[1:]) @ embeddings[0]
    for position in np.argsort(-scores):
        print(f"{scores[position]:6.3f}  {SENTENCES[position]}")


if __name__ == "__main__":
    main()
