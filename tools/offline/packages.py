"""Unpacks the GPU compilers from Debian's packages and PyPI, each set in a folder of its own."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(os.environ["WEFT_OFFLINE"])
MESA = ["-t", "trixie-backports", "mesa-opencl-icd", "mesa-drm-shim", "python3.13"]
TOOLS = ["clang-19", "libclc-19", "rocm-device-libs", "intel-opencl-icd", "qemu-user-static"]
# By folder: the architecture, the suites and apt's arguments.
DEBIAN = {
    "x86_64": ("amd64", ["trixie", "trixie-backports"], MESA),
    "aarch64": ("arm64", ["trixie", "trixie-backports"], MESA),
    "tools": ("amd64", ["bookworm"], TOOLS),
}


def mirror() -> str:
    """The one that the system takes Debian's own packages from."""
    query = ["apt-get", "indextargets", "--format=$(REPO_URI)", "Label: Debian"]
    found = subprocess.check_output(query, text=True).split()
    return found[0] if found else sys.exit("this needs Debian, and an `apt-get update`")


def unpack(folder: Path, architecture: str, suites: list[str], arguments: list[str]) -> None:
    apt = ROOT / "apt"
    shutil.rmtree(apt, ignore_errors=True)
    for part in ("lists/partial", "archives/partial", "none"):
        (apt / part).mkdir(parents=True)
    key = "[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
    (apt / "sources").write_text("".join(f"deb {key} {mirror()} {s} main\n" for s in suites))
    (apt / "status").touch()
    settings = {
        "Dir::State::Lists": apt / "lists",
        "Dir::State::status": apt / "status",
        "Dir::Cache": apt,
        "Dir::Etc::SourceList": apt / "sources",
        "Dir::Etc::SourceParts": apt / "none",
        "APT::Architecture": architecture,
        "APT::Architectures": architecture,
        "APT::Install-Recommends": 0,
    }
    command = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    subprocess.run([*command, "update"], check=True)
    subprocess.run([*command, "--download-only", "install", *arguments], check=True)
    for package in apt.glob("archives/*.deb"):
        subprocess.run(["dpkg", "-x", package, folder], check=True)
    shutil.rmtree(apt)
    # Rusticl has two absolute paths built in. This copy gets relative ones of the same length.
    for library in folder.glob("usr/lib/*/libRusticlOpenCL.so.1"):
        data = re.sub(rb"/usr/lib/(clc/spirv|llvm-\d)", rb"usr//lib/\1", library.read_bytes())
        library.write_bytes(data)


def ensure() -> None:
    for name in [*DEBIAN, "pip"]:
        if (ROOT / name).exists():
            continue
        print(f"Unpacking {ROOT / name}", file=sys.stderr)
        partial = ROOT / f"{name}.partial"
        shutil.rmtree(partial, ignore_errors=True)
        if name in DEBIAN:
            unpack(partial, *DEBIAN[name])
        else:
            pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", f"--target={partial}"]
            subprocess.run([*pip, "nvidia-cuda-nvcc", "nvidia-cuda-nvdisasm"], check=True)
        partial.rename(ROOT / name)


if __name__ == "__main__":
    ensure()
