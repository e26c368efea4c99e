"""Serves upstream labels from the system's -dev packages, via pkg-config."""

load(":paths.bzl", "cross_config", "pic_folder")

def _pkg_config(ctx, flag, module):
    result = ctx.execute(["pkg-config", flag, module])
    if result.return_code:
        fail("%s not found; run: sudo apt-get install %s\n%s" %
             (module, ctx.attr.apt, result.stderr))
    return [f for f in result.stdout.strip().split(" ") if f]

def _system_repo_impl(ctx):
    builds = {"": ""}
    for label, module in ctx.attr.libs.items():
        package, name = label.split(":")
        cflags = _pkg_config(ctx, "--cflags", module)
        builds[package] = builds.get(package, "") + (
            "cc_library(name = %r, defines = %r, linkopts = %r)\n" % (
                name,
                [f[2:] for f in cflags if f.startswith("-D")],
                # A cross toolchain links its own builds.
                [] if cross_config(ctx) else _pkg_config(ctx, "--libs", module),
            )
        )
    for name, header in ctx.attr.headers.items():
        if not ctx.path("/usr/include/" + header).exists:
            fail("%s not found; run: sudo apt-get install %s" % (header, ctx.attr.apt))
        builds[""] += "cc_library(name = %r)\n" % name
    for tool in ctx.attr.tools:
        path = ctx.which(tool)
        if not path:
            fail("%s not found; run: sudo apt-get install %s" % (tool, ctx.attr.apt))
        ctx.symlink(path, tool)
        builds[""] += "exports_files([%r])\n" % tool
    builds[""] += ctx.attr.build_extra
    for package, body in builds.items():
        ctx.file(
            "./%s/BUILD.bazel" % package,
            'load("@rules_cc//cc:defs.bzl", "cc_library")\n' +
            'package(default_visibility = ["//visibility:public"])\n' + body,
        )
    for path, content in ctx.attr.files.items():
        ctx.file(path, content)

system_repo = repository_rule(
    implementation = _system_repo_impl,
    attrs = {
        "apt": attr.string(mandatory = True),
        "build_extra": attr.string(),
        "files": attr.string_dict(),
        "headers": attr.string_dict(doc = "Header-only targets, each with a header it must find."),
        "libs": attr.string_dict(),
        "tools": attr.string_list(),
    },
    environ = ["PKG_CONFIG_PATH"],
    local = True,
)

def _system_archives_impl(ctx):
    archives = []
    for module, prefix in ctx.attr.prefixes.items():
        folder = ctx.execute(["pkg-config", "--variable=libdir", module]).stdout.strip()
        if cross_config(ctx):
            folder = pic_folder(ctx)
        for path in ctx.path(folder).readdir() if folder else []:
            if path.basename.startswith(prefix) and path.basename.endswith(".a"):
                archives.append(str(path))
    ctx.file("BUILD.bazel")
    ctx.file("archives.bzl", "ARCHIVES = %r\n" % sorted(archives))

system_archives = repository_rule(
    doc = "Lists static libraries of the system, if it has them, in archives.bzl.",
    implementation = _system_archives_impl,
    attrs = {"prefixes": attr.string_dict(doc = "For pkg-config modules, how their files' names start.")},
    environ = ["PKG_CONFIG_PATH"],
    local = True,
)
