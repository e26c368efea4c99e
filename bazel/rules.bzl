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

def weft_component(name, public_hdrs, public_deps, deps, friends, srcs = None, hdrs = None, visibility = None, **kwargs):
    """A package's library, as a public target `name` and as :internal, which has every header.

    Args:
      name: That of the package.
      public_hdrs: The headers that other repositories see, and that are promised for good.
      public_deps: What those headers include.
      deps: What only the rest includes.
      friends: The packages that may use :internal, beside the top-level ones.
      srcs: By default, all but tests and benchmarks.
      hdrs: By default, all.
      visibility: Of the public target.
      **kwargs: For the public target.
    """
    weft_library(
        name = "private_headers",
        hdrs = [h for h in hdrs or native.glob(["**/*.h"]) if h not in public_hdrs],
        deps = public_deps + deps,
    )
    weft_library(
        name = name,
        srcs = srcs or sources("**/*"),
        hdrs = public_hdrs,
        implementation_deps = [":private_headers"] + deps,
        visibility = visibility or ["//visibility:public"],
        deps = public_deps,
        **kwargs
    )
    cc_library(
        name = "internal",
        visibility = users(*friends),
        deps = [name, ":private_headers"],
    )

    # This fails to build if a public header includes a private one.
    native.genrule(
        name = "public_includes",
        outs = ["public_includes.cc"],
        cmd = "printf '#include \"weft/%s/%%s\"\\n' %s > $@" % (name, " ".join(public_hdrs)),
    )
    cc_library(
        name = "public_headers_check",
        testonly = True,
        srcs = [":public_includes"],
        linkstatic = True,
        deps = [name],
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
