# shellcheck shell=bash disable=SC2154
# What the checks of cross builds share.

# usage: unpack_release CONFIG   Into ./weft. It also makes ./host, this system's command.
unpack_release() {
  "$root/setup" "--$1"
  local bazel=(tools/bazel build --noshow_progress --show_result=0)
  (cd "$root" && "${bazel[@]}" "--config=$1" //:release)
  tar -xzf "$root/bazel-bin/release/weft.tar.gz"
  (cd "$root" && "${bazel[@]}" //:weft)
  cp "$root/bazel-bin/cli/weft" host
}

# usage: compiles_alike TARGET COMMAND...   Whether it writes the same files as ./host does.
compiles_alike() {
  local folder
  for folder in "${cases[@]}"; do
    ./host compile "$folder/model.onnx" --target "$1" -o ours.weft >/dev/null
    "${@:2}" compile "$folder/model.onnx" --target "$1" -o theirs.weft >/dev/null
    cmp ours.weft theirs.weft || fail "$folder compiles to another file there"
  done
}
