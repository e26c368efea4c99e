"""Counts what is in each compiler's assembly."""

import re
from collections.abc import Callable
from dataclasses import dataclass

NEVER = "$^"


@dataclass(frozen=True)
class Syntax:
    """Patterns for the instructions of one machine."""

    branch: str  # Its group is a label, or a distance in instructions.
    multiply: str  # Of floats, fused with an addition or not.
    packed: str  # It works on two halves.
    private: str
    idle: str


@dataclass
class Loop:
    instructions: int = 0
    multiplies: int = 0


@dataclass
class Assembly:
    registers: int  # Of 32 bits, for each work-item.
    spills: int
    private: int  # Instructions that reach private memory, spills included.
    loops: list[Loop]  # Each without the loops within it.


def last_number(pattern: str, text: str) -> int:
    return int(re.findall(pattern, text)[-1])


def lines_of(text: str, comment: str) -> list[str]:
    return [line for raw in text.splitlines() if (line := raw.split(comment)[0].strip())]


def count(lines: list[str], syntax: Syntax) -> tuple[int, list[Loop]]:
    """`lines` are labels, which end in a colon, and instructions."""
    labels = {line[:-1]: i for i, line in enumerate(lines) if line.endswith(":")}
    ends = {}
    for i, line in enumerate(lines):
        if jump := re.search(syntax.branch, line):
            start = labels[jump[1]] if jump[1] in labels else i + 1 + int(jump[1])
            if start <= i:
                ends[start] = i
    loops = []
    for start, end in ends.items():
        inner = {i for s, e in ends.items() if start < s and e <= end for i in range(s, e + 1)}
        loop = Loop()
        for line in (lines[i] for i in range(start, end + 1) if i not in inner):
            if line.endswith(":") or re.search(syntax.idle, line):
                continue
            times = 1 + sum(map(int, re.findall(r"\(rpt(\d)\)", line)))
            loop.instructions += times
            if re.search(syntax.multiply, line):
                loop.multiplies += times * (2 if re.search(syntax.packed, line) else 1)
        loops.append(loop)
    return sum(bool(re.search(syntax.private, line)) for line in lines), loops


def adreno(log: str) -> Assembly:
    text = log.rsplit("Native code", 1)[1].replace("MESA: info: ", "")
    code = [line for line in lines_of(text, ";")[1:] if not line.startswith("@")]
    syntax = Syntax(r"#(l\d+)", r"\bm(ad|ul)\.f", NEVER, r"\b(ldp|stp)\b", r"\bnop$")
    # It does not tell spills from other uses of private memory.
    return Assembly(4 * last_number(r"(\d+) full", text), 0, *count(code, syntax))


def mali(log: str) -> Assembly:
    *_, text, totals = re.split(r"^MESA_SHADER_KERNEL shader: (?=\d+ instrs)", log, flags=re.M)
    code = [line for line in lines_of(text[text.rindex("\n}") :], "}") if line[0].isupper()]
    private = r"^(LOAD|STORE)(\S*\.force|.*thread_local)"
    syntax = Syntax(r"BRANCHZ.*offset:(-?\d+)", r"^FMA\.", r"^FMA\.v2", private, "^NOP")
    spills = sum(map(int, re.findall(r"(\d+):(\d+) spills", totals)[0]))
    return Assembly(last_number(r"(\d+) registers used", totals), spills, *count(code, syntax))


def amd(log: str) -> Assembly:
    lines = lines_of(log[: log.rindex("\n.Lfunc_end")], ";")
    syntax = Syntax(
        r"s_c?branch\w* (\S+)",
        r"\bv_(pk_)?(fma|mul|mac|mad)\w*_f(32|16)",
        "^v_pk",
        r"^(scratch_|buffer_(load|store))",
        r"^s_(waitcnt|delay_alu|nop|clause)",
    )
    return Assembly(
        last_number(r"NumVgprs: (\d+)", log),
        last_number(r"vgpr_spill_count: +(\d+)", log),
        *count([line for line in lines if line[0] != "." or line[-1] == ":"], syntax),
    )


def intel(log: str) -> Assembly:
    branch = r"(?:while|jmpi|goto\.b) .* ([A-Za-z_]\w*)$"
    syntax = Syntax(branch, r"\b(mad|mul|mac) .*:h?f\b", r"\(32\|.*:hf", NEVER, r"\b(sync\.|nop)")
    spills = len(re.findall(r"scratch space (spill|fill)|scratch (block )?(read|write)", log))
    # A thread has 4 KiB of registers, which its work-items share.
    registers = 1024 // last_number(r"@@simd(\d+)", log)
    return Assembly(registers, spills, *count(lines_of(log[log.index("_main:") :], "//"), syntax))


def nvidia(log: str) -> Assembly:
    code = re.findall(r"^(?:\s+/\*\w+\*/\s+(?:@\S+ )?(.*?) ?;|(\.L\w+:))", log, flags=re.M)
    syntax = Syntax(r"BRA .*`\((\S+)\)", r"^(FFMA|FMUL)", NEVER, r"^(LDL|STL)", "^NOP")
    return Assembly(
        last_number(r"Used (\d+) registers", log),
        last_number(r"(\d+) bytes spill st", log),
        *count([instruction or label for instruction, label in code], syntax),
    )


READERS: dict[str, Callable[[str], Assembly]] = {
    "adreno": adreno,
    "mali": mali,
    "amd": amd,
    "intel": intel,
    "nvidia": nvidia,
}
