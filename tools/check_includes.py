"""Checks that each target depends on the abseil libraries that it includes.

The system's abseil headers are always on the include path, so the compiler cannot tell; a build
against abseil's own Bazel module would fail.
"""

import re
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from pathlib import Path

# Headers of these folders belong to the folder's own target, with these exceptions.
FOLDER_TARGETS = ("hash", "status", "strings")
OWN_TARGETS = ("cord", "statusor", "str_format")


def library_of(folder: str, header: str) -> str:
    name = folder if folder in FOLDER_TARGETS and header not in OWN_TARGETS else header
    if header.startswith("btree_"):
        name = "btree"
    return f"@com_google_absl//absl/{folder}:{name}"


def labels(rule: ElementTree.Element, *attributes: str) -> list[str]:
    return [
        label.attrib["value"]
        for attribute in attributes
        for label in rule.findall(f"list[@name='{attribute}']/label")
    ]


def main() -> int:
    query = ["tools/bazel", "query", "--noshow_progress", "--output=xml", "kind(cc_, //...)"]
    missing = set()
    for rule in ElementTree.fromstring(subprocess.check_output(query)).iter("rule"):
        for label in labels(rule, "srcs", "hdrs"):
            path = Path(label.removeprefix("//").replace(":", "/"))
            text = path.read_text() if path.exists() else ""
            for folder, header in re.findall(r'#include "absl/(\w+)/(\w+)\.h"', text):
                if library_of(folder, header) not in labels(rule, "deps", "implementation_deps"):
                    missing.add(f"{rule.attrib['name']} lacks {library_of(folder, header)}")
    for line in sorted(missing):
        print(line)
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
