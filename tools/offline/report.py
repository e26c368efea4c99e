"""Prints, for each kernel of a model, what GPU compilers make of it. Nothing is run or timed.

registers  of 32 bits, for each work-item; for Intel, those that the chosen SIMD width leaves it
spills     instructions that spill or reload them (AMD: registers; NVIDIA: bytes)
private    instructions that reach private memory, for spills or for arrays
loop       instructions in the hot loop, less no-ops
needed     the multiply-adds of that loop that the product itself needs
share      needed / loop
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import compilers
import packages
from assembly import READERS, Assembly

PRODUCTS = ("matmul", "conv")
COMPILERS_OF = {"gpu": ["amd", "intel", "nvidia"], "adreno": ["adreno"], "mali": ["mali"]}


@dataclass
class Row:
    compiler: str
    kernel: str
    registers: int
    spills: int
    private: int
    loop: int = 0
    needed: int = 0

    @property
    def share(self) -> float:
        return self.needed / max(self.loop, 1)


def needed_in_each_trip(source: str) -> int:
    """The most multiply-adds into accumulators that one loop of the source has as its own."""
    lanes = {name: int(n or 1) for n, name in re.findall(r"\bfloat(\d*) (a\d+) =", source)}
    most = 0
    loops: list[tuple[int, int]] = []  # The indent and the count of each that is open.
    for line in source.splitlines():
        text = line.lstrip()
        indent = len(line) - len(text)
        if loops and indent == loops[-1][0]:
            most = max(most, loops.pop()[1])
        if text.startswith("for "):
            loops.append((indent, 0))
        elif loops and (added := re.match(r"(a\d+) \+= ", text)):
            loops[-1] = (loops[-1][0], loops[-1][1] + lanes.get(added[1], 0) * text.count(" * "))
    return most


def row_of(compiler: str, kernel: str, source: str, assembly: Assembly) -> Row:
    row = Row(compiler, kernel, assembly.registers, assembly.spills, assembly.private)
    each = needed_in_each_trip(source)
    # A compiler may unroll the loop. Other multiplies, as for dequantising, do not count.
    for loop in assembly.loops if each > 0 else []:
        needed = loop.multiplies // each * each
        if needed / max(loop.instructions, 1) > row.share:
            row.loop, row.needed = loop.instructions, needed
    return row


def read_kernels(model: str, flags: list[str], only: str) -> tuple[str, dict[str, str]]:
    if model.endswith(".cl"):
        source = Path(model).read_text()
    else:
        command = [os.environ["WEFT"], "inspect", model, "--kernels", *flags]
        source = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout or sys.exit(1)
    # Under `cpu`, a kernel directly follows the function that is its body.
    start = r"(?<=\n\n)(?=__kernel|static OUT_OF)" if "OUT_OF_LINE" in source else "^(?=__kernel)"
    prelude, *bodies = re.split(start, source, flags=re.M)
    kernels = {re.findall(r"void (\w+)", body)[0].removesuffix("_body"): body for body in bodies}
    return prelude, {name: body for name, body in kernels.items() if re.search(only, name)}


def summarise(compiler: str, rows: list[Row], failed: list[str]) -> None:
    shares = [row.share for row in rows if row.kernel.startswith(PRODUCTS) and row.needed]
    print(
        f"{compiler}: {len(rows)} kernels compile and {len(failed)} do not;",
        f"{sum(row.spills > 0 or row.private > 0 for row in rows)} spill or use private memory;",
        f"at most {max((row.registers for row in rows), default=0)} registers;",
        f"median share of products {statistics.median(shares):.2f}\n" if shares else "no product\n",
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        "tools/offline/run",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="Other flags go to weft inspect.",
    )
    parser.add_argument("model", help="an ONNX file, or OpenCL C in a .cl file")
    parser.add_argument("--target", choices=COMPILERS_OF, default="gpu")
    parser.add_argument("--with", dest="compilers", nargs="+", choices=READERS)
    parser.add_argument("--only", default="", help="a pattern for the kernels' names")
    parser.add_argument("--keep", type=Path, help="a folder for sources and assembly")
    parser.add_argument("--json", type=Path, help="a file for the rows")
    options, flags = parser.parse_known_args()
    flags.append(f"--target={options.target}")
    prelude, kernels = read_kernels(options.model, flags, options.only)
    packages.ensure()

    everything: list[Row] = []
    status = 0
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(options.keep or temporary).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        files = [folder / f"{name}.cl" for name in kernels]
        for file in files:
            file.write_text(prelude + kernels[file.stem])
        for compiler in options.compilers or COMPILERS_OF[options.target]:
            print(f"{compiler:18} registers  spills private    loop  needed   share")
            rows, failed = [], []
            for file, log in zip(files, compilers.build(compiler, files), strict=True):
                file.with_suffix(f".{compiler}.txt").write_text(log)
                try:
                    row = row_of(compiler, file.stem, kernels[file.stem], READERS[compiler](log))
                except (IndexError, ValueError):
                    print(f"{file.stem:20}does not compile: {log.strip()[-300:]!r}")
                    failed.append(file.stem)
                    continue
                rows.append(row)
                hot = f"{row.loop:8}{row.needed:8}{row.share:8.2f}" if row.needed else ""
                print(f"{row.kernel:20}{row.registers:8}{row.spills:8}{row.private:8}{hot}")
            summarise(compiler, rows, failed)
            everything += rows
            status |= bool(failed)
    if options.json:
        options.json.write_text(json.dumps([asdict(row) for row in everything], indent=1))
    return status


if __name__ == "__main__":
    sys.exit(main())
