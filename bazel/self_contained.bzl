"""Builds what runs on a machine that has neither abseil nor Protobuf."""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_binary")  # buildifier: disable=native-cc-info
load("@weft_archives//:archives.bzl", "ARCHIVES")
load("@weft_optional//:found.bzl", "HAS_OCLGRIND", "HAS_ONNXRUNTIME", "HAS_PIC_ARCHIVES")

_TOOLCHAIN = "@bazel_tools//tools/cpp:toolchain_type"

# Whether abseil and Protobuf are the system's. Under Bzlmod they are built from source.
USES_SYSTEM_LIBRARIES = bool(ARCHIVES)

# These come before the shared libraries of a binary's deps, which are then not needed.
SELF_CONTAINED_LINKOPTS = ["-Wl,--start-group"] + ARCHIVES + ["-Wl,--end-group,--as-needed"] if ARCHIVES else []

# The system's own archives cannot go into a shared object.
_PIC_ARCHIVES = ["@weft_optional//:pic_archives"] if USES_SYSTEM_LIBRARIES and HAS_PIC_ARCHIVES else []

# For `target_compatible_with`.
NEEDS_OCLGRIND = [] if HAS_OCLGRIND else ["//bazel:oclgrind_from_setup"]
NEEDS_ONNXRUNTIME = [] if HAS_ONNXRUNTIME else ["//bazel:onnxruntime_headers_from_setup"]
NEEDS_PIC = ["//bazel:pic_libraries_from_setup"] if USES_SYSTEM_LIBRARIES and not HAS_PIC_ARCHIVES else []

def shared_library(name, exports = "//bazel:weft_exports.lds", linkopts = [], **kwargs):
    """A stripped shared object that holds abseil and Protobuf.

    Without position-independent builds of them, it looks for the system's shared ones beside itself
    first. An RPATH, unlike a RUNPATH, holds for their own needs too.

    Args:
      name: That of the file, which is its SONAME too.
      exports: A version script.
      linkopts: Any others.
      **kwargs: For cc_binary.
    """
    libraries = []
    if _PIC_ARCHIVES:
        libraries = ["-Wl,--start-group", "$(locations %s)" % _PIC_ARCHIVES[0], "-Wl,--end-group,--as-needed"]
    elif USES_SYSTEM_LIBRARIES:
        libraries = ["-Wl,--as-needed,--disable-new-dtags,-rpath,$$ORIGIN", "-lprotobuf-lite"]
    cc_binary(
        name = name,
        additional_linker_inputs = [exports] + _PIC_ARCHIVES,
        linkopts = ["-Wl,--version-script=$(location %s),-soname,%s" % (exports, name), "-s"] + libraries + linkopts,
        linkshared = True,
        **kwargs
    )

_SCRIPT = """
set -e
ld=$1 objcopy=$2 ar=$3 sections=$4 output=$5 exports=$6
shift 6
roots=$(grep -ohE '\\bweft_[a-z_]+\\(' $exports | tr -d '(' | sort -u)
object="$output.d/weft.o"
mkdir -p "$output.d"
"$ld" -r -T "$sections" --force-group-allocation --gc-sections $(printf -- '--require-defined=%s ' $roots) \\
  -o "$object" --start-group "$@" --end-group
# A unique symbol can be made local only once it is weak.
"$objcopy" --wildcard --weaken-symbol='_Z*' "$object"
"$objcopy" $(printf -- '--keep-global-symbol=%s ' $roots) "$object"
"$objcopy" --strip-unneeded "$object"
"$ar" rcsD "$output" "$object"
rm -r "$output.d"
"""

def _self_contained_library_impl(ctx):
    libraries = [
        library.pic_static_library or library.static_library
        for linker_input in ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list()
        for library in linker_input.libraries
    ] + ctx.files.archives
    tools = ctx.toolchains[_TOOLCHAIN].cc
    ctx.actions.run_shell(
        inputs = libraries + ctx.files.headers + [ctx.file.sections],
        outputs = [ctx.outputs.out],
        command = _SCRIPT,
        arguments = [
            tools.ld_executable,
            tools.objcopy_executable,
            tools.ar_executable,
            ctx.file.sections.path,
            ctx.outputs.out.path,
            " ".join([header.path for header in ctx.files.headers]),
        ] + [library.path for library in libraries],
        use_default_shell_env = True,
    )

self_contained_library = rule(
    doc = "A static library that holds its dependencies, and shows only the functions of `headers`.",
    implementation = _self_contained_library_impl,
    attrs = {
        "archives": attr.label_list(allow_files = True, default = _PIC_ARCHIVES),
        "headers": attr.label_list(allow_files = True),
        "library": attr.label(providers = [CcInfo]),
        "out": attr.output(),
        "sections": attr.label(allow_single_file = True, doc = "A linker script."),
    },
    toolchains = [_TOOLCHAIN],
)
