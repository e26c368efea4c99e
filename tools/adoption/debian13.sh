# shellcheck shell=bash disable=SC2154
# The README's commands, in a root of Debian 13 that is kept between runs.

# usage: in_debian13 COMMAND
# Runs it in the clone, with this system's network, Bazel and ONNX Runtime. The mounts and the
# processes end with it.
in_debian13() {
  # shellcheck disable=SC2016
  as_root unshare --mount --pid --fork --kill-child bash -euc '
    top=$1 command=$2 clone=$3 bazel=$4 onnxruntime=$5
    share() { mkdir -p "$top$2" && mount --rbind "$1" "$top$2"; }
    mount -t proc proc "$top/proc"
    share "$clone" /weft
    for folder in /dev /sys "${@:4}"; do [[ ! -d "$folder" ]] || share "$folder" "$folder"; done
    cp /etc/hosts /etc/resolv.conf "$top/etc"
    chroot "$top" env -i -C /weft HOME=/root USER=root PATH=/usr/sbin:/usr/bin \
      WEFT_BAZEL_PREFIX="$bazel" WEFT_ONNXRUNTIME_PREFIX="$onnxruntime" bash -c "$command"
  ' - "$build_cache/debian13" "$1" "$clone" "$bazel_prefix" "$onnxruntime_prefix" "${cases[@]}"
}

check_debian13() {
  local top="$build_cache/debian13"
  if [[ ! -f "$top/bootstrapped" ]]; then
    install_packages debootstrap
    as_root rm -rf --one-file-system "$top"
    as_root debootstrap --variant=minbase trixie "$top"
    as_root touch "$top/bootstrapped"
  fi
  trap 'as_root chown -R "$EUID" "$clone"; remove_scratch' EXIT
  in_debian13 './setup && tools/bazel run //:demo && ./setup && tools/bazel test //...'
  in_debian13 "bazel-bin/cli/weft devices && bazel-bin/cli/weft check ${cases[*]@Q}"
}
