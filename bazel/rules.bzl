"""The rules that Weft's packages are written in."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

def absl(*names):
    """Returns abseil's labels: absl("status:statusor", "strings")."""
    return ["@com_google_absl//absl/" + name for name in names]

def weft_library(name, srcs = None, hdrs = None, **kwargs):
    """A library whose headers are included as "weft/<package>/<header>".

    Args:
      name: That of the unit.
      srcs: By default <name>.cc, if there is one.
      hdrs: By default <name>.h, if there is one.
      **kwargs: For cc_library.
    """
    package = native.package_name()
    cc_library(
        name = name,
        srcs = native.glob([name + ".cc"], allow_empty = True) if srcs == None else srcs,
        hdrs = native.glob([name + ".h"], allow_empty = True) if hdrs == None else hdrs,
        include_prefix = "weft/" + package,
        strip_include_prefix = "/" + package,
        linkstatic = True,
        **kwargs
    )

def weft_component(name, public_hdrs, public_deps, deps, friends, apart = [], **kwargs):
    """A package's library, as a public target `name` and as :internal, which has its other headers.

    Args:
      name: That of the package.
      public_hdrs: The headers that other repositories see, and that are promised for good.
      public_deps: What those headers include.
      deps: What only the rest includes.
      friends: The packages that may use :internal, beside the top-level ones.
      apart: The units of the package that are targets of their own.
      **kwargs: For the public target.
    """
    others = [unit + suffix for unit in apart for suffix in (".h", ".cc")]
    private_hdrs = native.glob(["**/*.h"], exclude = public_hdrs + others, allow_empty = True)
    weft_library(
        name = "private_headers",
        hdrs = private_hdrs,
        deps = public_deps + deps,
    )
    weft_library(
        name = name,
        srcs = sources("**/*", exclude = others),
        hdrs = public_hdrs,
        implementation_deps = [":private_headers"] + deps,
        visibility = ["//visibility:public"],
        deps = public_deps,
        **kwargs
    )
    weft_library(
        name = "internal",
        hdrs = private_hdrs,
        visibility = users(*friends),
        deps = [name] + public_deps + deps,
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
            "//testing:growth",
            "@com_github_google_benchmark//:benchmark",
        ],
        **kwargs
    )

def users(*packages):
    """Returns the visibility of a target that `packages` and the top-level packages may use."""
    return ["//%s:__subpackages__" % p for p in packages + ("api", "cli", "harness", "testing")]

def stages(*names):
    """Returns the visibility of a stage of the compiler, which the pipeline and `names` may use."""
    return ["//compiler:__pkg__", "//harness:__pkg__"] + ["//compiler/%s:__subpackages__" % name for name in names]

def sources(pattern = "*", exclude = []):
    """Returns the package's library sources: its .cc files, less tests and benchmarks."""
    return native.glob([pattern + ".cc"], exclude = exclude + ["**/*_test.cc", "**/*_benchmark.cc"])
