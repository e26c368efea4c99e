# shellcheck shell=bash disable=SC2034
# Where ./setup puts what it installs outside the system's packages.
bazel_version="$(cat "$(dirname "${BASH_SOURCE[0]}")/../.bazelversion")"
build_cache="${XDG_CACHE_HOME:-$HOME/.cache}/weft-build"
bazel_prefix="${WEFT_BAZEL_PREFIX:-$build_cache/bazel-$bazel_version}"
lint_prefix="$build_cache/lint"
onnxruntime_prefix="${WEFT_ONNXRUNTIME_PREFIX:-$build_cache/onnxruntime-1.24}"
