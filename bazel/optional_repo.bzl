"""What ./setup adds to the system's packages, if it can. The rest of Weft builds without it."""

load(":paths.bzl", "build_cache", "pic_folder")

_BUILD = """
load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "onnxruntime_headers",
    hdrs = glob(["include/*.h"], allow_empty = True),
    strip_include_prefix = "include",
)

filegroup(name = "onnxruntime_library", srcs = glob(["lib/*"], allow_empty = True))

filegroup(name = "pic_archives", srcs = glob(["pic/*.a"], allow_empty = True))
"""

def _exists(ctx, path):
    ctx.watch(path)
    return ctx.path(path).exists

def _link_onnxruntime(ctx, prefix):
    # conda-forge's layout, and that of ONNX Runtime's own archives.
    for folder in [prefix + "/include/onnxruntime/core/session/", prefix + "/include/"]:
        if _exists(ctx, folder + "onnxruntime_ep_c_api.h"):
            for path in ctx.path(folder).readdir():
                if path.basename.endswith(".h"):
                    ctx.symlink(path, "include/" + path.basename)

            # conda-forge's build needs its own C++ runtime, which is newer than the system's.
            for name in ["lib/libonnxruntime.so.1", "lib/libstdc++.so.6", "lib/libgcc_s.so.1"]:
                if _exists(ctx, prefix + "/" + name):
                    ctx.symlink(prefix + "/" + name, name)
            return True
    return False

def _link_archives(ctx, folder):
    if not _exists(ctx, folder + "/stamp"):
        return False
    for path in ctx.path(folder).readdir():
        ctx.symlink(path, "pic/" + path.basename)
    return True

def _optional_repo_impl(ctx):
    cache = build_cache(ctx)
    onnxruntime = ctx.getenv("WEFT_ONNXRUNTIME_PREFIX") or cache + "/onnxruntime-1.24"
    ctx.file("BUILD.bazel", _BUILD)
    ctx.file("found.bzl", "HAS_OCLGRIND = %r\nHAS_ONNXRUNTIME = %r\nHAS_PIC_ARCHIVES = %r\n" % (
        _exists(ctx, "/usr/lib/oclgrind/liboclgrind-rt.so"),
        _link_onnxruntime(ctx, onnxruntime),
        _link_archives(ctx, pic_folder(ctx)),
    ))

optional_repo = repository_rule(
    doc = "Oclgrind, ONNX Runtime's C headers, and position-independent builds of the system's libraries.",
    implementation = _optional_repo_impl,
    local = True,
)
