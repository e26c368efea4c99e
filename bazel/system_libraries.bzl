"""Libraries that come from the system under WORKSPACE and Bzlmod alike."""

load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")
load(":system_repo.bzl", "system_archives", "system_repo")

# buildifier: disable=unnamed-macro
def system_libraries():
    """Defines each of them that the caller has not."""
    maybe(system_repo, "cli11", apt = "libcli11-dev", headers = {"cli11": "CLI/CLI.hpp"})
    maybe(system_repo, "nlohmann_json", apt = "nlohmann-json3-dev", headers = {"json": "nlohmann/json.hpp"})
    maybe(system_repo, "opencl_headers", apt = "opencl-c-headers", headers = {"opencl_headers": "CL/cl.h"})
    maybe(system_archives, "weft_archives")
    maybe(system_repo, "xxhash", apt = "libxxhash-dev", headers = {"xxhash": "xxhash.h"})

system = module_extension(implementation = lambda _: system_libraries())
