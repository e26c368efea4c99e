"""WORKSPACE dependencies. A repository the caller already defined wins."""

load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")
load(":optional_repo.bzl", "optional_repo")
load(":system_repo.bzl", "system_archives", "system_repo")

def weft_dependencies():
    """Defines every missing dependency from Debian/Ubuntu packages."""
    maybe(native.local_repository, "rules_cc", path = "/usr/share/bazel/rules/cc")
    maybe(native.local_repository, "bazel_skylib", path = "/usr/share/bazel/tools/skylib")

    # Bazel 7's own tools/jdk/BUILD loads this; nothing Python is ever built.
    maybe(system_repo, "rules_python", apt = "", files = {
        "python/BUILD.bazel": "",
        "python/defs.bzl": "def py_binary(**kw):\n    native.py_binary(**kw)\n" +
                           "def py_library(**kw):\n    native.py_library(**kw)\n" +
                           "def py_test(**kw):\n    native.py_test(**kw)\n",
    })
    maybe(system_repo, "rules_shell", apt = "", files = {
        "shell/BUILD.bazel": "",
        "shell/sh_test.bzl": "def sh_test(**kw):\n    native.sh_test(**kw)\n",
    })
    maybe(system_repo, "com_google_absl", apt = "libabsl-dev", libs = {
        "absl/container:btree": "absl_btree",
        "absl/container:flat_hash_map": "absl_flat_hash_map",
        "absl/container:flat_hash_set": "absl_flat_hash_set",
        "absl/container:inlined_vector": "absl_inlined_vector",
        "absl/functional:function_ref": "absl_function_ref",
        "absl/hash:hash": "absl_hash",
        "absl/status:status": "absl_status",
        "absl/status:statusor": "absl_statusor",
        "absl/strings:cord": "absl_cord",
        "absl/strings:str_format": "absl_str_format",
        "absl/strings:strings": "absl_strings",
        "absl/types:span": "absl_span",
    })
    maybe(system_repo, "com_google_googletest", apt = "libgmock-dev", libs = {
        ":gtest": "gmock",  # Upstream's :gtest includes gMock.
        ":gtest_main": "gmock_main",
    })
    maybe(system_repo, "com_github_google_benchmark", apt = "libbenchmark-dev", libs = {":benchmark": "benchmark"})
    maybe(
        system_repo,
        "com_google_protobuf",
        apt = "libprotobuf-dev protobuf-compiler",
        libs = {":protobuf": "protobuf"},
        tools = ["protoc"],
        build_extra = 'proto_lang_toolchain(name = "cc_toolchain", ' +
                      'command_line = "--cpp_out=$(OUT)", runtime = ":protobuf")',
        files = {
            "bazel/BUILD.bazel": "",
            "bazel/cc_proto_library.bzl": "def cc_proto_library(**kw):\n    native.cc_proto_library(**kw)\n",
            "bazel/proto_library.bzl": "def proto_library(**kw):\n    native.proto_library(**kw)\n",
        },
    )
    maybe(system_repo, "cli11", apt = "libcli11-dev", headers = {"cli11": "CLI/CLI.hpp"})
    maybe(system_repo, "nlohmann_json", apt = "nlohmann-json3-dev", headers = {"json": "nlohmann/json.hpp"})
    maybe(system_repo, "opencl_headers", apt = "opencl-c-headers", headers = {"opencl_headers": "CL/cl.h"})
    maybe(system_repo, "xxhash", apt = "libxxhash-dev", headers = {"xxhash": "xxhash.h"})
    maybe(optional_repo, "weft_optional")
    maybe(system_archives, "weft_archives", prefixes = {
        "absl_base": "libabsl_",
        "protobuf-lite": "libprotobuf-lite",
    })
