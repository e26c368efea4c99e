"""Chats with a decoder that onnxruntime-genai's builder has written: chat.py FOLDER."""

import sys

import numpy as np
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

import weft

MOST_TOKENS = 256

tokenizer = Tokenizer.from_file(f"{sys.argv[1]}/tokenizer.json")
session = weft.InferenceSession(
    f"{sys.argv[1]}/model.onnx", state="auto", last_position=["logits"], argmax=["logits"]
)
end = tokenizer.token_to_id("<|im_end|>")
seen = 0  # The tokens that the state holds.
unseen: list[int] = []

for line in sys.stdin:
    turn = f"<|im_start|>user\n{line.strip()}<|im_end|>\n<|im_start|>assistant\n"
    unseen += tokenizer.encode("\n" * (seen > 0) + turn).ids
    stream = DecodeStream(skip_special_tokens=True)
    for _ in range(MOST_TOKENS):
        ids, mask = np.array([unseen]), np.ones((1, seen + len(unseen)), np.int64)
        token = session.run(None, {"input_ids": ids, "attention_mask": mask})[0].item()
        seen, unseen = seen + len(unseen), [token]
        if token == end:
            break
        print(stream.step(tokenizer, token) or "", end="", flush=True)
    print()
