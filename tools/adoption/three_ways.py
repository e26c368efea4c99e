"""Compares the module and the provider with ONNX Runtime, on a model of one input and output."""

import platform
import sys

import numpy as np
import onnxruntime

import weft

NAME = "WeftExecutionProvider"


def main(model: str) -> None:
    reference = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    (port,) = reference.get_inputs()
    shape = [dim if isinstance(dim, int) else 3 for dim in port.shape]
    inputs = {port.name: np.random.default_rng(0).standard_normal(shape, dtype=np.float32)}
    (expected,) = reference.run(None, inputs)

    onnxruntime.register_execution_provider_library(NAME, weft.provider_library())
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    provided = onnxruntime.InferenceSession(model, options, providers=[NAME])
    for session in (weft.InferenceSession(model), provided):
        np.testing.assert_allclose(session.run(None, inputs)[0], expected, rtol=1e-4, atol=1e-6)
    print(f"On {platform.machine()}, the module and the provider agree with ONNX Runtime.")


if __name__ == "__main__":
    main(sys.argv[1])
