"""Holds each C++ target's `deps` to what its sources include. With --fix, rewrites them.

The system's libraries are always on the include path, so the compiler cannot tell that one is
missing; a build from Bazel's registry would fail. A dependency that has no header, or that is
linked whole, is left alone.
"""

import ast
import re
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

ABSL = "@com_google_absl//absl/"
GTEST = "@com_google_googletest//:gtest"
BENCHMARK = "@com_github_google_benchmark//:benchmark"
# By how an include starts.
OUTSIDE = {
    "CL/": "@opencl_headers//:opencl_headers",
    "CLI/": "@cli11//:cli11",
    "benchmark/": BENCHMARK,
    "gmock/": GTEST,
    "gtest/": GTEST,
    "nlohmann/": "@nlohmann_json//:json",
    "onnxruntime_": "@weft_optional//:onnxruntime_headers",
    "xxhash.h": "@xxhash//:xxhash",
}
# The macros and rules that are checked, and what each adds by itself.
IMPLIED = {
    "cc_binary": set(),
    "cc_library": set(),
    "weft_benchmark": {BENCHMARK, "//testing:growth"},
    "weft_component": set(),
    "weft_library": set(),
    "weft_test": {GTEST, "//testing:status_matchers"},
}


@dataclass
class Rule:
    srcs: list[str]
    hdrs: list[str]
    linked_whole: bool


def path_of(label: str) -> Path:
    return Path(label.removeprefix("//").replace(":", "/"))


def absl_library(folder: str, header: str) -> str:
    """Most headers have a target of their own name. Those of three folders share one."""
    shared = folder in ("hash", "status", "strings")
    name = folder if shared and header not in ("cord", "statusor", "str_format") else header
    return f"{ABSL}{folder}:{'btree' if header.startswith('btree_') else name}"


class Targets:
    def __init__(self) -> None:
        query = ["tools/bazel", "query", "--noshow_progress", "--output=xml", "kind(cc_, //...)"]
        self.rules: dict[str, Rule] = {}
        self.owners: dict[str, list[str]] = defaultdict(list)
        for element in ElementTree.fromstring(subprocess.check_output(query)).iter("rule"):
            label = element.attrib["name"]
            srcs, hdrs = (
                [item.attrib["value"] for item in element.findall(f"list[@name='{key}']/label")]
                for key in ("srcs", "hdrs")
            )
            whole = element.find("boolean[@name='alwayslink'][@value='true']") is not None
            self.rules[label] = Rule(srcs, hdrs, whole)
            package, name = label.removeprefix("//").split(":")
            prefix = element.find("string[@name='include_prefix']")
            folder = package if prefix is None else prefix.attrib["value"]
            for header in hdrs if name != "private_headers" else []:
                self.owners[f"{folder}/{header.split(':')[1]}"].append(label)
            if name.endswith("_cc_proto"):
                self.owners[f"{package}/{name.removesuffix('_cc_proto')}.pb.h"].append(label)
        self.with_headers = {label for labels in self.owners.values() for label in labels}

    def is_only_for_headers(self, label: str) -> bool:
        if label in self.rules and self.rules[label].linked_whole:
            return False
        return label in self.with_headers or label.startswith("@")

    def needed_by(self, files: list[str], preferred: set[str]) -> set[str]:
        needed = set()
        for path in filter(Path.is_file, map(path_of, files)):
            for name in re.findall(r'^#include [<"](\S+)[>"]', path.read_text(), re.MULTILINE):
                needed |= {label for start, label in OUTSIDE.items() if name.startswith(start)}
                if match := re.fullmatch(r"absl/(\w+)/(\w+)\.h", name):
                    needed.add(absl_library(match[1], match[2]))
                elif name in self.owners:
                    needed.add(min(self.owners[name], key=lambda label: label not in preferred))
        return needed


def expand(label: str, package: str) -> str:
    if label.startswith("@") and "//" not in label:
        return f"{label}//:{label[1:]}"
    if label.startswith(("//", "@")):
        return label if ":" in label else f"{label}:{label.rsplit('/', 1)[1]}"
    return f"//{package}:{label.removeprefix(':')}"


def spell(labels: set[str], package: str) -> str:
    plain = [
        re.sub(r"(\b[\w-]+)(?://)?:\1$", r"\1", re.sub(f"^//{package}:", ":", label))
        for label in sorted(labels)
        if not label.startswith(ABSL)
    ]
    names = [re.sub(r"^(\w+):\1$", r"\1", x[len(ABSL) :]) for x in labels if x.startswith(ABSL)]
    calls = [f"absl({', '.join(map(repr, sorted(names)))})"] if names else []
    return " + ".join(([repr(plain)] if plain or not calls else []) + calls).replace("'", '"')


def listed(node: ast.expr, package: str) -> set[str]:
    if isinstance(node, ast.BinOp):
        return listed(node.left, package) | listed(node.right, package)
    if isinstance(node, ast.Call):
        return {expand(ABSL + ast.literal_eval(name), package) for name in node.args}
    return {expand(label, package) for label in ast.literal_eval(node)}


def corrections(call: ast.Call, package: str, targets: Targets) -> list[tuple[ast.expr, str]]:
    """Returns each list of dependencies that is wrong, with its right text."""
    kind = ast.unparse(call.func)
    arguments = {keyword.arg: keyword.value for keyword in call.keywords}
    if kind not in IMPLIED or "deps" not in arguments:
        return []
    label = f"//{package}:{ast.literal_eval(arguments['name'])}"
    rule = targets.rules[label]
    given = {label} | IMPLIED[kind]
    lists = {"deps": rule.srcs + rule.hdrs}
    if kind == "weft_component":
        given.add(f"//{package}:internal")
        private = targets.rules[f"//{package}:internal"].hdrs
        lists = {"public_deps": rule.hdrs, "deps": rule.srcs + private}
    elif "implementation_deps" in arguments:
        lists = {"deps": rule.hdrs, "implementation_deps": rule.srcs}
    wrong = []
    for key, files in lists.items():
        present = listed(arguments[key], package)
        wanted = targets.needed_by(files, present | given) - given
        wanted |= {label for label in present if not targets.is_only_for_headers(label)}
        given |= wanted
        if wanted != present:
            wrong.append((arguments[key], spell(wanted, package)))
    return wrong


def main() -> int:
    targets = Targets()
    status = 0
    for package in sorted({label[2:].split(":")[0] for label in targets.rules}):
        path = Path(package, "BUILD.bazel")
        text = path.read_text()
        wrong = [
            correction
            for statement in ast.parse(text).body
            if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)
            for correction in corrections(statement.value, package, targets)
        ]
        lines = text.splitlines(keepends=True)
        for node, right in sorted(wrong, key=lambda pair: -pair[0].lineno):
            if sys.argv[1:] != ["--fix"]:
                print(f"{path}:{node.lineno}: should be {right}")
                status = 1
            last = node.end_lineno or node.lineno
            start, end = lines[node.lineno - 1], lines[last - 1]
            lines[node.lineno - 1 : last] = [
                start[: node.col_offset] + right + end[node.end_col_offset :]
            ]
        if wrong and not status:
            text = "".join(lines)
            if "absl(" in text and '"absl"' not in text:
                text = text.replace('rules.bzl", ', 'rules.bzl", "absl", ', 1)
            path.write_text(text)
    return status


if __name__ == "__main__":
    sys.exit(main())
