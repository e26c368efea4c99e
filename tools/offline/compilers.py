"""Runs the GPU compilers. Each gives a log with the assembly for each file."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from packages import ROOT

OPTIONS = ["-cl-std=CL1.2", "-w", "-DNATIVE_EXP"]
HALF = "-DHALF_ARITHMETIC"
EXACT = "-cl-fp32-correctly-rounded-divide-sqrt"  # Weft asks for it wherever it is offered.
USR = ROOT / "tools/usr"


def run(command: list[str | Path], cwd: str | Path | None = None, **variables: str | Path) -> str:
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(
        command, cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return result.stdout.decode(errors="replace")


def tool(name: str, *arguments: str | Path, cwd: str | None = None, **variables: str) -> str:
    libraries = f"{USR}/lib/x86_64-linux-gnu:{USR}/lib/llvm-19/lib"
    return run([USR / name, *arguments], cwd, LD_LIBRARY_PATH=libraries, **variables)


def clang(file: Path, *flags: str | Path) -> str:
    return tool("lib/llvm-19/bin/clang", "-O3", "-S", "-o-", *OPTIONS, EXACT, *flags, file)


def mesa(files: list[Path], architecture: str, driver: str, **variables: str) -> list[str]:
    root = ROOT / architecture
    libraries = root / f"usr/lib/{architecture}-linux-gnu"
    command: list[str | Path] = [
        *([USR / "bin/qemu-aarch64-static"] if architecture == "aarch64" else []),
        next(libraries.glob("ld-linux*")),
        *("--library-path", libraries),
        *("--preload", libraries / f"lib{driver}_noop_drm_shim.so"),
        root / "usr/bin/python3.13",
        Path(__file__).with_name("mesa_build.py"),
        " ".join([*OPTIONS, HALF]),
    ]
    logs: list[str] = []
    while len(logs) < len(files):  # After a crash, it goes on with the next file.
        text = run(
            [*command, *files[len(logs) :]],
            root,
            QEMU_CPU="cortex-a76",
            PYTHONHOME=root / "usr",
            RUSTICL_ENABLE=driver,
            OCL_ICD_VENDORS=root / "etc/OpenCL/vendors",
            MESA_SHADER_CACHE_DISABLE="true",
            **variables,
        )
        logs += text.split("@@begin")[1:] or sys.exit(f"{driver} did not start:\n{text}")
    return logs


def amd(file: Path) -> str:
    target = ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx1030", "-mcode-object-version=4"]
    library = f"--rocm-device-lib-path={USR}/lib/x86_64-linux-gnu/amdgcn/bitcode"
    return clang(file, HALF, *target, library)


def intel(file: Path) -> str:
    arguments = ["compile", "-device", "tgllp", "-options", " ".join([*OPTIONS, HALF, EXACT])]
    dumps = {"IGC_ShaderDumpEnable": "1", "IGC_DumpToCurrentDir": "1"}
    with tempfile.TemporaryDirectory() as folder:
        log = tool("bin/ocloc", *arguments, "-file", file, cwd=folder, **dumps)
        for dump in sorted(Path(folder).glob("*simd*.asm"), key=os.path.getmtime)[-1:]:
            log += f"@@{re.findall('simd[0-9]+', dump.name)[-1]}\n{dump.read_text()}"
    return log


def nvidia(file: Path) -> str:
    ptx, cubin = file.with_suffix(".ptx"), file.with_suffix(".cubin")
    library = [
        "-Xclang",
        "-mlink-builtin-bitcode",
        "-Xclang",
        f"{USR}/lib/clc/nvptx64--nvidiacl.bc",
    ]
    exp2 = "-Dnative_exp2=__nvvm_ex2_approx_ftz_f"  # LLVM cannot lower the library's.
    ptx.write_text(clang(file, "-target", "nvptx64--nvidiacl", "-march=sm_90", exp2, *library))
    programs = next(ROOT.glob("pip/nvidia/*/bin/ptxas")).parent
    cubin.unlink(missing_ok=True)
    log = run([programs / "ptxas", "-arch=sm_90", "-v", ptx, "-o", cubin])
    return log + (run([programs / "nvdisasm", "-c", cubin]) if cubin.exists() else "")


def each(build: Callable[[Path], str]) -> Callable[[list[Path]], list[str]]:
    return lambda files: [build(file) for file in files]


BUILDS: dict[str, Callable[[list[Path]], list[str]]] = {
    "adreno": partial(
        mesa,
        architecture="x86_64",
        driver="freedreno",
        FD_GPU_ID="740",
        FD_MESA_DEBUG="serialc",
        IR3_SHADER_DEBUG="disasm",
    ),
    "mali": partial(
        mesa,
        architecture="aarch64",
        driver="panfrost",
        PAN_GPU_ID="a867",
        BIFROST_MESA_DEBUG="shaders,shaderdb,internal",
    ),
    "amd": each(amd),
    "intel": each(intel),
    "nvidia": each(nvidia),
}


def build(compiler: str, files: list[Path]) -> list[str]:
    cores = min(os.cpu_count() or 1, len(files))
    with ThreadPoolExecutor(max(cores, 1)) as pool:
        parts = list(pool.map(BUILDS[compiler], [files[i::cores] for i in range(cores)]))
    return [parts[i % cores][i // cores] for i in range(len(files))]
