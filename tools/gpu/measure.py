"""Checks Weft on this machine's GPU, and times the speed suite beside PyTorch on CUDA.

It runs from the folder that tools/gpu/pack makes, and needs only PyTorch and NumPy. With no CUDA,
PyTorch runs on the CPU, and the report says so.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import networks
import numpy as np
import torch

HERE = Path(__file__).resolve().parent
NVIDIA_FOLDERS = ["/usr/local/nvidia/lib64", "/usr/lib/x86_64-linux-gnu", "/usr/lib64"]
PARTS = ["selftest", "cases", "speed"]


def weft(*arguments: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
    command = [HERE / "weft", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=check)


def use_nvidia_driver(scratch: Path) -> None:
    """Containers often have NVIDIA's OpenCL library, and nothing that leads to it."""
    for folder in NVIDIA_FOLDERS:
        for library in Path(folder).glob("libnvidia-opencl.so.1"):
            (scratch / "nvidia.icd").write_text(f"{library}\n")
            os.environ["OCL_ICD_VENDORS"] = str(scratch)
            os.environ["WEFT_OPENCL_LIBRARY"] = str(HERE / "loader.so")
            os.environ["LD_LIBRARY_PATH"] = f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"
            return


def compile_network(name: str, network: Any, scratch: Path) -> Path:
    """Gives the graph, which came without weights, those of `network`."""
    graph = Path(shutil.copy(HERE / f"{name}.onnx", scratch))
    weights = network.state_dict()
    with (scratch / f"{name}.data").open("wb") as data:
        for key in json.loads((HERE / f"{name}.json").read_text()):
            data.write(weights[key].numpy().tobytes())
    weft("compile", graph, "-o", graph.with_suffix(".weft"))
    return graph.with_suffix(".weft")


def time_torch(network: Any, x: Any, device: str, runs: int) -> tuple[float, Any]:
    """From a tensor on the host to one on the host, as `weft bench` times."""
    times = []
    for _ in range(3 + runs):
        start = time.perf_counter()
        with torch.inference_mode():
            y = network(x.to(device)).cpu()
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times[3:]), y.numpy()


def speed(scratch: Path, device: str, runs: int) -> list[dict[str, Any]]:
    # Otherwise PyTorch rounds the operands of convolutions to 10 bits.
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    print(f"| Model | Weft, ms | PyTorch on {device}, ms | Ratio | Same result |")
    print("|---|--:|--:|--:|---|")
    rows = []
    for name, (_, shapes) in networks.SUITE.items():
        network = networks.build(name)
        program = compile_network(name, network, scratch)
        network.to(device)
        for dims in shapes:
            x = networks.sample(dims)
            np.save(scratch / "x.npy", x.numpy())
            given = [str(program), f"--input=x={scratch}/x.npy"]
            weft("run", *given, f"--output-dir={scratch}")
            bench = ["bench", *given, f"--runs={runs}", "--json"]
            ours = json.loads(weft(*bench).stdout)["shapes"][0]["median_ms"]
            profile = json.loads(weft(*bench, "--profile").stdout)["shapes"][0]["profile"]
            theirs, expected = time_torch(network, x, device, runs)
            slack = 1e-4 * np.abs(expected).max()
            same = bool(np.allclose(np.load(scratch / "y.npy"), expected, 1e-3, slack))
            label = f"{name}, {' x '.join(map(str, dims.values()))}"
            print(f"| {label} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} | {same} |")
            times = {"weft_ms": ours, "pytorch_ms": theirs}
            rows.append({"model": name, "dims": dims, **times, "ok": same, "profile": profile})
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", type=Path, default=Path("report.json"))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--runs", type=int, default=50)
    options = parser.parse_args()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    report: dict[str, Any] = {"pytorch": torch.__version__, "pytorch_device": device}
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        use_nvidia_driver(scratch)
        report["devices"] = json.loads(weft("devices", "--json").stdout)
        for part in options.only:
            if part == "speed":
                report[part] = speed(scratch, device, options.runs)
                failed |= not all(row["ok"] for row in report[part])
            else:
                cases = sorted(map(str, HERE.glob("cases/*/*")))
                result = weft(*(["check", *cases] if part == "cases" else [part]), check=False)
                report[part] = [x for x in result.stdout.splitlines() if not x.startswith("ok ")]
                print(*report[part], sep="\n", flush=True)
                failed |= result.returncode != 0
            # After each part, since time on such a machine may run out.
            options.report.write_text(json.dumps(report, indent=1))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
