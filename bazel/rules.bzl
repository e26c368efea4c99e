"""The rules that Weft's packages are written in."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

def absl(*names):
    """Returns abseil's labels: absl("status:statusor", "strings")."""
    return ["@com_google_absl//absl/" + name for name in names]

def weft_library(name, **kwargs):
    """A library whose headers are included as "weft/<package>/<header>"."""
    package = native.package_name()
    cc_library(
        name = name,
        include_prefix = "weft/" + package,
        strip_include_prefix = "/" + package,
        linkstatic = True,
        **kwargs
    )

def weft_test(name, deps, srcs = None, size = "small", **kwargs):
    """A GoogleTest binary, built from <name>.cc unless `srcs` says otherwise."""
    cc_test(
        name = name,
        size = size,
        srcs = srcs or [name + ".cc"],
        deps = deps + [
            "//testing:status_matchers",
            "@com_google_googletest//:gtest",
            "@com_google_googletest//:gtest_main",
        ],
        **kwargs
    )

def weft_benchmark(name, deps, **kwargs):
    """A Google Benchmark binary, built from <name>.cc."""
    cc_binary(
        name = name,
        testonly = True,
        srcs = [name + ".cc"],
        deps = deps + [
            "@com_github_google_benchmark//:benchmark",
            "@com_github_google_benchmark//:benchmark_main",
        ],
        **kwargs
    )

def users(*packages):
    """Returns the visibility of a target that `packages` and the top-level packages may use."""
    return ["//%s:__subpackages__" % p for p in packages + ("api", "cli", "examples", "testing")]

def sources(pattern = "*"):
    """Returns the package's library sources: its .cc files, less tests and benchmarks."""
    return native.glob([pattern + ".cc"], exclude = ["**/*_test.cc", "**/*_benchmark.cc"])
