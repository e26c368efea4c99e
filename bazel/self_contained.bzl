"""Builds what runs on a machine that has neither abseil nor Protobuf."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load("@weft_archives//:archives.bzl", "ARCHIVES")

# Debian's rules_cc has nowhere to load it from.
_CcInfo = CcInfo  # buildifier: disable=native-cc-info,name-conventions

# These come before the shared libraries of a binary's deps, which are then not needed.
SELF_CONTAINED_LINKOPTS = ["-Wl,--start-group"] + ARCHIVES + ["-Wl,--end-group,--as-needed"]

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
        for linker_input in ctx.attr.library[_CcInfo].linking_context.linker_inputs.to_list()
        for library in linker_input.libraries
    ]
    tools = find_cpp_toolchain(ctx)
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
        "library": attr.label(providers = [_CcInfo]),
        "out": attr.output(),
        "sections": attr.label(allow_single_file = True, doc = "A linker script."),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    toolchains = use_cpp_toolchain(),
)
