# shellcheck shell=bash disable=SC2154
# Bazel repositories that depend on Weft.

consumer_bazel() {
  "$root/tools/bazel" --batch --output_base="$scratch/bazel-$mode" "${startup[@]}" "$1" \
    --noshow_progress --show_result=0 --ui_event_filters=-info --cxxopt=-std=c++20 \
    --disk_cache="$build_cache/bazel-disk" "${@:2}"
}

# usage: write_consumer SOURCE LABEL...
write_consumer() {
  cp "$1" main.cc
  cat >BUILD.bazel <<END
cc_binary(
    name = "main",
    srcs = ["main.cc"] + glob(["*/*.h"]),
    deps = [$(printf '"%s", ' "${@:2}")],
)
END
  # Headers of its own, where Weft would look if its includes had no prefix.
  local header
  for header in ir/graph.h symbolic/expr.h testing/status_matchers.h support/status.h; do
    mkdir -p "$(dirname "$header")"
    echo "#error This is the consumer's own $header." >"$header"
  done
}

# usage: by_workspace [REPOSITORY]...   Those that are named are made unusable.
by_workspace() {
  mode=workspace startup=()
  cat >WORKSPACE <<END
load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")

git_repository(name = "weft", remote = "file://$clone", commit = "$(git -C "$clone" rev-parse HEAD)")
$(for name; do echo "local_repository(name = \"$name\", path = \"/nonexistent\")"; done)

load("@weft//bazel:deps.bzl", "weft_dependencies")

weft_dependencies()
END
}

by_bzlmod() {
  mode=bzlmod startup=(--bazelrc="$scratch/modules/bazelrc")
  "$here/local_modules" "$scratch/modules"
  : >WORKSPACE
  cat >MODULE.bazel <<END
bazel_dep(name = "weft")
local_path_override(module_name = "weft", path = "$clone")
END
}

check_components() {
  write_consumer "$root/examples/components/planner.cc" @weft//planner @weft//symbolic
  by_workspace com_google_protobuf opencl_headers xxhash
  expect "120 12000" consumer_bazel run //:main
  by_bzlmod
  expect "120 12000" consumer_bazel run //:main
}

check_programs() {
  local source name names=()
  for source in "$root"/examples/programs/*.cc; do
    name="$(basename "$source" .cc)"
    names+=("$name")
    cp "$source" .
    echo "cc_binary(name = \"$name\", srcs = [\"$name.cc\"], deps = [\"@weft//$name\"])"
  done >BUILD.bazel
  by_workspace com_google_protobuf
  consumer_bazel build //:all
  for name in "${names[@]}"; do
    "bazel-bin/$name" >"$name.log" || fail "examples/programs/$name.cc failed: $(<"$name.log")"
  done
}

# The examples, as a repository of their own. Their BUILD files are changed only to name Weft.
copy_examples() {
  cp -r "$root/examples" .
  sed -i -e '/^    visibility = \[$/,/],$/d' -e '/^    visibility = /d' -e 's|"//|"@weft//|' \
    examples/BUILD.bazel examples/components/{BUILD.bazel,examples.bzl}
}

# Compiling shows that they need only public headers and targets; `model` also links them.
check_examples() {
  copy_examples
  by_workspace
  consumer_bazel build --output_groups=compilation_outputs //examples/...
}

check_model() {
  copy_examples
  by_workspace
  consumer_bazel build //examples/...
  expect "$expected_result" consumer_bazel run //examples:run_onnx -- "$model" 3
  rm -r examples
  write_consumer "$root/examples/run_onnx.cc" @weft//api
  by_bzlmod
  expect "$expected_result" consumer_bazel run //:main -- "$model" 3
}
