"""Writes down what targets depend on, for a test to read."""

PackagesInfo = provider(
    doc = "What a target is built from.",
    fields = {"names": "A depset of this repository's top-level packages, and of other repositories."},
)

def _packages_impl(target, ctx):
    label = target.label
    name = "@" + label.workspace_name if label.workspace_name else label.package.split("/")[0]
    deps = getattr(ctx.rule.attr, "deps", []) + getattr(ctx.rule.attr, "implementation_deps", [])
    own = [name] + (["@protobuf"] if ctx.rule.kind == "cc_proto_library" else [])
    return PackagesInfo(names = depset(own, transitive = [d[PackagesInfo].names for d in deps if PackagesInfo in d]))

_packages = aspect(implementation = _packages_impl, attr_aspects = ["deps", "implementation_deps"])

def _package_graph_impl(ctx):
    ctx.actions.write(ctx.outputs.out, "".join([
        "%s:%s %s\n" % (t.label.package, t.label.name, " ".join(t[PackagesInfo].names.to_list()))
        for t in ctx.attr.targets
    ]))

package_graph = rule(
    doc = "A line for each target: its label, and then everything that it is built from.",
    implementation = _package_graph_impl,
    attrs = {
        "out": attr.output(),
        "targets": attr.label_list(aspects = [_packages]),
    },
)
