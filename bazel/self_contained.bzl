"""Builds what runs on a machine that has neither abseil nor Protobuf."""

load("@rules_cc//cc:defs.bzl", "CcInfo")  # buildifier: disable=native-cc-info
load("@weft_archives//:archives.bzl", "ARCHIVES")

_TOOLCHAIN = "@bazel_tools//tools/cpp:toolchain_type"

# Whether abseil and Protobuf are the system's. Under Bzlmod they are built from source.
USES_SYSTEM_LIBRARIES = bool(ARCHIVES)

# These come before the shared libraries of a binary's deps, which are then not needed.
SELF_CONTAINED_LINKOPTS = ["-Wl,--start-group"] + ARCHIVES + ["-Wl,--end-group,--as-needed"] if ARCHIVES else []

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
    ]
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
        ] + [library.path for library in libraries] + ARCHIVES,
        use_default_shell_env = True,
    )

self_contained_library = rule(
    doc = "A static library that holds its dependencies, and shows only the functions of `headers`.",
    implementation = _self_contained_library_impl,
    attrs = {
        "headers": attr.label_list(allow_files = True),
        "library": attr.label(providers = [CcInfo]),
        "out": attr.output(),
        "sections": attr.label(allow_single_file = True, doc = "A linker script."),
    },
    toolchains = [_TOOLCHAIN],
)
