"""Runs clang-tidy on every source file, and remembers those that passed.

Usage: tidy.py CACHE_FOLDER, after `tools/bazel build //...`.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compile_commands import compile_commands

TIDY = "clang-tidy-22"
CLANG = "clang++-22"
# Parsing these is most of the work for a file, so they are parsed once.
COMMON_HEADERS = [
    "algorithm",
    "array",
    "cmath",
    "filesystem",
    "functional",
    "iostream",
    "map",
    "memory",
    "numeric",
    "optional",
    "random",
    "set",
    "string",
    "vector",
    "absl/functional/function_ref.h",
    "absl/status/statusor.h",
    "absl/strings/str_cat.h",
    "absl/strings/str_format.h",
    "absl/strings/str_join.h",
    "absl/types/span.h",
    "gmock/gmock.h",
]
# Those of the build that set macros. Clang refuses the header if they differ.
COMMON_FLAGS = ["-std=c++20", "-DNDEBUG", "-fPIC", "-fstack-protector"]


def fingerprint(arguments: list[str], salt: bytes) -> str:
    """Hashes a compilation: its flags, and every file of the project that it reads."""
    depfile = Path(arguments[arguments.index("-MF") + 1])
    if depfile.exists():
        listing = depfile.read_text()
    else:  # Bazel keeps none for an object that came from its cache.
        listing = subprocess.check_output([arguments[0], "-MM", *flags(arguments)], text=True)
    digest = hashlib.sha256(salt + " ".join(arguments).encode())
    for name in sorted({os.path.normpath(word) for word in listing.split(":", 1)[1].split()}):
        if name != "\\" and not name.startswith("/"):
            digest.update(Path(name).read_bytes())
    return digest.hexdigest()


def flags(arguments: list[str]) -> list[str]:
    """The arguments without the compiler and its output files."""
    kept = arguments[1:]
    for option in ("-MF", "-o"):
        position = kept.index(option)
        del kept[position : position + 2]
    return [argument for argument in kept if argument != "-MD"]


def precompile(folder: Path) -> Path:
    header, output = folder / "common.h", folder / "common.pch"
    header.write_text("".join(f"#include <{name}>\n" for name in COMMON_HEADERS))
    command = [CLANG, *COMMON_FLAGS, "-fpch-instantiate-templates", "-xc++-header"]
    subprocess.run([*command, header, "-o", output], check=True)
    return output


def check(source: str, arguments: list[str], stamp: Path, common: Path) -> bool:
    # GCC's warnings and its optimiser are the build's business.
    unwanted = ("-W", "-O", "-D_FORTIFY")
    options = [
        a for a in flags(arguments) if a not in ("-c", source) and not a.startswith(unwanted)
    ]
    if source.endswith(".cc"):
        options += ["-include-pch", str(common)]
    result = subprocess.run(
        [TIDY, "--quiet", source, "--", *options], capture_output=True, text=True
    )
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    cache = Path(sys.argv[1])
    cache.mkdir(parents=True, exist_ok=True)
    salt = subprocess.check_output([TIDY, "--version"]) + Path(".clang-tidy").read_bytes()
    commands = compile_commands()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        hashes = pool.map(lambda arguments: fingerprint(arguments, salt), commands.values())
        stamps = {source: cache / name for source, name in zip(commands, hashes, strict=True)}
        due = [source for source, stamp in stamps.items() if not stamp.exists()]
        failed = 0
        if due:
            common = precompile(Path(folder))
            passed = pool.map(lambda s: check(s, commands[s], stamps[s], common), due)
            failed = list(passed).count(False)
    print(f"clang-tidy: {len(commands) - failed} of {len(commands)} files are clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
