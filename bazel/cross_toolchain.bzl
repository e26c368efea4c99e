"""The C++ toolchains of --config=aarch64, windows and libcxx, which `./setup --<config>` installs."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "artifact_name_pattern", "feature", "flag_group", "flag_set", "tool_path")
load(":paths.bzl", "build_cache", "cross_config", "pic_folder")

# release/build_pic names the same compilers.
_TOOLCHAINS = {
    "aarch64": struct(
        cpu = "aarch64",
        os = "linux",
        compiler = "aarch64-linux-gnu-g++",
        binutils = "aarch64-linux-gnu-",
        # Without fused multiply-adds, constants fold to the same bits as on x86-64.
        compile = ["-ffp-contract=off", "-Wno-psabi", "-fstack-protector", "-D_FORTIFY_SOURCE=1"],
        link = ["-Wl,-z,relro,-z,now", "-pthread"],
    ),
    "libcxx": struct(
        cpu = "x86_64",
        os = "linux",
        compiler = "clang++-22",
        binutils = "",
        compile = ["-stdlib=libc++", "-Wno-unknown-warning-option"],
        link = ["-stdlib=libc++", "-pthread"],
    ),
    "windows": struct(
        cpu = "x86_64",
        os = "windows",
        compiler = "x86_64-w64-mingw32-g++-posix",
        binutils = "x86_64-w64-mingw32-",
        compile = ["-Wa,-mbig-obj"],
        # The stack is as deep as Linux's. The build ID keys the model cache.
        link = ["-static", "-ldbghelp", "-Wl,--stack,8388608,--build-id,--no-insert-timestamp"],
    ),
}

_COMPILE = ["-O2", "-DNDEBUG", "-ffunction-sections", "-fdata-sections", "-no-canonical-prefixes"]

_BUILD = """
load("@rules_cc//cc:defs.bzl", "cc_toolchain")
load("{rules}", "toolchain_config")

package(default_visibility = ["//visibility:public"])

platform(name = "platform", constraint_values = {constraints})

filegroup(name = "none")

toolchain_config(name = "config", config = "{config}", include = "{include}", archives = {archives})

cc_toolchain(
    name = "cc",
    all_files = ":none",
    compiler_files = ":none",
    dwp_files = ":none",
    linker_files = ":none",
    objcopy_files = ":none",
    strip_files = ":none",
    toolchain_config = ":config",
)

toolchain(
    name = "toolchain",
    target_compatible_with = {constraints},
    toolchain = ":cc",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
"""

def _flags(actions, flags):
    return flag_set(actions = actions, flag_groups = [flag_group(flags = flags)])

def _toolchain_config_impl(ctx):
    chosen = _TOOLCHAINS[ctx.attr.config]
    windows = chosen.os == "windows"
    tools = {name: chosen.binutils + name for name in ["ar", "ld", "nm", "objcopy", "objdump", "strip"]}
    tools.update(gcc = chosen.compiler, cpp = chosen.compiler)

    # buildifier: disable=native-cc-common
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = ctx.attr.config,
        compiler = chosen.compiler,
        target_cpu = chosen.cpu,
        target_libc = "unknown",
        target_system_name = chosen.os,
        tool_paths = [tool_path(name = name, path = "/usr/bin/" + tool) for name, tool in tools.items()],
        cxx_builtin_include_directories = ["/usr", ctx.attr.include],
        artifact_name_patterns = [
            artifact_name_pattern(category_name = "executable", prefix = "", extension = ".exe"),
            artifact_name_pattern(category_name = "dynamic_library", prefix = "", extension = ".dll"),
        ] if windows else [],
        features = [
            feature(name = "supports_pic", enabled = True),
            feature(name = "default_compile_flags", enabled = True, flag_sets = [
                _flags([ACTION_NAMES.c_compile, ACTION_NAMES.cpp_compile], _COMPILE + ["-isystem", ctx.attr.include]),
                _flags([ACTION_NAMES.cpp_compile], chosen.compile),
            ]),
            # These come after the objects.
            feature(name = "dependencies", enabled = True, flag_sets = [_flags(
                [ACTION_NAMES.cpp_link_executable, ACTION_NAMES.cpp_link_dynamic_library],
                ["-Wl,--gc-sections,--start-group"] + ctx.attr.archives + ["-Wl,--end-group"] + chosen.link,
            )]),
        ],
    )

toolchain_config = rule(
    implementation = _toolchain_config_impl,
    attrs = {
        "archives": attr.string_list(doc = "abseil and Protobuf, which every binary holds."),
        "config": attr.string(),
        "include": attr.string(doc = "A folder of the dependencies' headers."),
    },
)

def _cross_toolchain_impl(ctx):
    config = cross_config(ctx)
    if not config:
        ctx.file("BUILD.bazel")
        return
    folder = pic_folder(ctx)
    ctx.watch(folder + "/stamp")
    if not ctx.path(folder + "/stamp").exists:
        fail("--config=%s needs: ./setup --%s" % (config, config))
    ctx.file("BUILD.bazel", _BUILD.format(
        rules = Label(":cross_toolchain.bzl"),
        config = config,
        constraints = ["@platforms//cpu:" + _TOOLCHAINS[config].cpu, "@platforms//os:" + _TOOLCHAINS[config].os],
        include = build_cache(ctx) + "/include",
        archives = sorted([str(path) for path in ctx.path(folder).readdir() if path.basename.endswith(".a")]),
    ))

cross_toolchain = repository_rule(
    doc = "The :platform and the :toolchain of the config that WEFT_CROSS names.",
    implementation = _cross_toolchain_impl,
    local = True,
)
