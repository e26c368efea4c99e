"""Builds the native library for the wheel, with Bazel."""

import re
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LIBRARY = "libweft_python.so"


class NativeHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # pip may build in a clone that it then deletes, so Bazel leaves no server and no files.
        self.scratch = tempfile.TemporaryDirectory()
        bazel = ["tools/bazel", "--batch", f"--output_base={self.scratch.name}/base"]
        build = ["build", f"--symlink_prefix={self.scratch.name}/", f"//api/python:{LIBRARY}"]
        if subprocess.run([*bazel, *build], cwd=self.root).returncode != 0:
            raise SystemExit("Weft's native library did not build. Has ./setup been run?")
        library = Path(self.scratch.name, "bin/api/python", LIBRARY)
        files = {LIBRARY: library}
        needed = subprocess.check_output(["ldd", library], text=True)
        files |= dict(re.findall(r"(lib(?:absl|protobuf)\S*) => (\S+)", needed))
        for name, path in files.items():
            build_data["force_include"][str(Path(path).resolve())] = f"weft/lib/{name}"
        notices = subprocess.check_output(["release/notices"], cwd=self.root)
        Path(self.scratch.name, "NOTICES").write_bytes(notices)
        build_data["force_include"][f"{self.scratch.name}/NOTICES"] = "weft/lib/NOTICES"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
