"""Steps an exported decoder through a text, under Weft or under ONNX Runtime."""

from pathlib import Path
from typing import Any

import numpy as np
from harness import Tensors, reference


class Decoder:
    """With options it is Weft's, and keeps the cache as state. Without, it is ONNX Runtime's."""

    def __init__(self, path: Path, **options: Any) -> None:
        self.is_weft = bool(options)
        if options:
            import weft

            self.session = weft.InferenceSession(path, **options)
        else:
            self.session = reference(path, optimise=True)
        self.ports = {port.name: port for port in self.session.get_inputs()}
        self.outputs = [port.name for port in self.session.get_outputs()]
        self.head_size = 64  # For a cache that leaves it open.
        self.reset()

    def reset(self) -> None:
        self.seen = 0
        self.cache: Tensors = {}
        if self.is_weft:
            self.session.reset_state()

    def _empty(self, port: Any, batch: int) -> Any:
        dims = [self.head_size if d == "kv_cache_dim" else d for d in port.shape[1:]]
        shape = [batch, *(d if isinstance(d, int) else 0 for d in dims)]
        return np.zeros(shape, np.float16 if "float16" in port.type else np.float32)

    def logits(self, ids: Any, **others: Any) -> Any:
        batch, count = ids.shape
        positions = np.arange(self.seen, self.seen + count)
        feed = others | self.cache | {"input_ids": ids, "cache_position": positions}
        feed["position_ids"] = np.tile(positions, (batch, 1))
        feed["attention_mask"] = np.ones((batch, self.seen + count), np.int64)
        feed["use_cache_branch"] = np.array([self.seen > 0])
        feed = {n: feed[n] if n in feed else self._empty(p, batch) for n, p in self.ports.items()}
        results = dict(zip(self.outputs, self.session.run(None, feed), strict=True))
        for name in self.ports:
            present = results.get(
                name.replace("past_key_values", "past").replace("past", "present")
            )
            if name.startswith("past") and present is not None and len(present) > 0:
                self.cache[name] = present
        self.seen += count
        return results["logits"]
