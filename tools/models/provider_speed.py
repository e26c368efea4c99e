"""Times the speed suite through ONNX Runtime with Weft's provider, beside Weft's own Python.

Both are host to host, in short alternating rounds; this prints the round with the median ratio.
"""

import os
import statistics
import subprocess
from pathlib import Path
from typing import Any

import onnxruntime
import zoo
from harness import Tensors, median_ms

import weft

NAME = "WeftExecutionProvider"
ROOT = Path(__file__).parents[2]
ROUNDS = 7


def open_session(model: Path) -> Any:
    options = onnxruntime.SessionOptions()
    devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == NAME]
    options.add_provider_for_devices(devices, {})
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    return onnxruntime.InferenceSession(model, options)


def measure(model: Path, inputs: Tensors) -> tuple[float, float]:
    session = open_session(model)
    own = weft.InferenceSession(model)
    rounds = [(median_ms(session, inputs, 0.4), median_ms(own, inputs, 0.4)) for _ in range(ROUNDS)]
    return sorted(rounds, key=lambda pair: pair[0] / pair[1])[ROUNDS // 2]


def main() -> None:
    build = ["tools/bazel", "build", "--noshow_progress", "--show_result=0"]
    subprocess.run([*build, "//api/ort:libweft_provider.so"], cwd=ROOT, check=True)
    library = os.path.realpath(ROOT / "bazel-bin/api/ort/libweft_provider.so")
    onnxruntime.register_execution_provider_library(NAME, library)
    print("| Model | Provider, ms | Weft, ms | Ratio |\n|---|--:|--:|--:|")
    ratios = []
    for name, model, dims in zoo.suite():
        through, own = measure(model, zoo.inputs_for(dims, model))
        ratios.append(through / own)
        cells = f"{name}, {zoo.describe(dims)} | {through:.2f} | {own:.2f} | {ratios[-1]:.3f}"
        print(f"| {cells} |", flush=True)
    print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(ratios):.3f}")


if __name__ == "__main__":
    main()
