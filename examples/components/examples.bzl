"""Builds and checks a folder of programs, each of which uses the component that it is named for."""

load("@rules_cc//cc:defs.bzl", "cc_binary")
load("@rules_shell//shell:sh_test.bzl", "sh_test")

# The components whose types are in another's interface. Depending on that one brings them, but
# clang's layering check wants them named.
_BELOW = {
    "compiler": ["ir", "symbolic", "tensor"],
    "ir": ["symbolic", "tensor"],
    "planner": ["symbolic"],
    "runtime": ["opencl", "symbolic", "tensor"],
    "texture": ["ir", "symbolic", "tensor"],
    "tracer": ["ir", "symbolic", "tensor"],
}

_ABSL = ["@com_google_absl//absl/" + name for name in ("status", "status:statusor", "strings")]

def component_examples(name, pages = None):
    """A binary for each COMPONENT.cc of the package, and a test that runs them.

    Args:
      name: That of the test.
      pages: If given, each program must open the COMPONENT.md among these.
    """
    sources = native.glob(["*.cc"])
    components = [source.removesuffix(".cc") for source in sources]
    for component in components:
        cc_binary(
            name = component,
            srcs = [component + ".cc"],
            deps = [Label("//" + dep) for dep in [component] + _BELOW.get(component, [])] + _ABSL,
        )
    sh_test(
        name = name,
        size = "medium",
        srcs = [Label(":check")],
        # In the order of their names, so the runtime's runs what the compiler's has written.
        args = ["$(rootpath %s)" % component for component in components],
        data = components + sources + ([pages] if pages else []),
        env = {"PAGES": "$(rootpaths %s)" % pages} if pages else {},
    )
