"""Builds the wheel's native library, its command and ONNX Runtime's provider, with Bazel.

WEFT_WHEEL_CPU=aarch64 builds them with the Bazel config of that name.
"""

import os
import platform
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def _platform_tag(cpu: str) -> str:
    """What is built here needs no newer a C or C++ runtime than this system's."""
    version = platform.libc_ver()[1].replace(".", "_")
    return f"manylinux_{version}_{cpu}"


class NativeHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # pip may build in a clone that it then deletes, so Bazel leaves no server and no files.
        self.scratch = tempfile.TemporaryDirectory()
        bazel = ["tools/bazel", "--batch", f"--output_base={self.scratch.name}/base"]
        # A wildcard passes over the provider if ONNX Runtime's headers are missing.
        targets = ["//api/python:libweft_python.so", "//api/ort:all", "//cli:weft"]
        build = [
            "build",
            "--build_tag_filters=-links_onnxruntime",
            f"--symlink_prefix={self.scratch.name}/",
        ]
        cpu = os.environ.get("WEFT_WHEEL_CPU") or platform.machine()
        is_cross = cpu != platform.machine()
        if is_cross and cpu != "aarch64":
            raise SystemExit(f"WEFT_WHEEL_CPU is {cpu!r}; only aarch64 can be cross-built.")
        if is_cross:
            build.append(f"--config={cpu}")
        if subprocess.run([*bazel, *build, *targets], cwd=self.root).returncode != 0:
            raise SystemExit("Weft's native library did not build. Has ./setup been run?")
        built = Path(self.scratch.name, "bin")
        files = {path.name: path for path in built.glob("api/*/libweft_*.so")}
        if not is_cross:  # A cross build always holds abseil and Protobuf.
            needed = subprocess.check_output(["ldd", *files.values()], text=True)
            files |= dict(re.findall(r"(lib(?:absl|protobuf)\S*) => (\S+)", needed))
        command = Path(self.scratch.name, "stripped.command")  # Bazel has a link named "weft".
        strip = f"--strip-program={cpu}-linux-gnu-strip"
        subprocess.run(["install", "-s", strip, built / "cli/weft", command], check=True)
        build_data["shared_scripts"] = {str(command): "weft"}
        for name, path in files.items():
            build_data["force_include"][str(Path(path).resolve())] = f"weft/lib/{name}"
        notices = subprocess.check_output(["release/notices"], cwd=self.root)
        Path(self.scratch.name, "NOTICES").write_bytes(notices)
        build_data["force_include"][f"{self.scratch.name}/NOTICES"] = "weft/lib/NOTICES"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{_platform_tag(cpu)}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
