# shellcheck shell=bash disable=SC2154
# What Android would ask of the runtime, as far as Linux can show it.

# Without the weak references, which need not be met.
symbols() { nm -D --without-symbol-versions "$@" | awk 'NF > 1 && $(NF - 1) != "w" { print $NF }' | sort -u; }

check_libcxx() {
  install_packages musl
  "$root/setup" --libcxx
  local bazel=(tools/bazel build --noshow_progress --show_result=0)
  (cd "$root" && "${bazel[@]}" --config=libcxx //release:libweft.so.0)
  cp "$root/bazel-bin/release/libweft.so.0" .
  (cd "$root" && "${bazel[@]}" //:weft && bazel-bin/cli/weft compile "$model" -o "$OLDPWD/model.weft")
  ! readelf -d libweft.so.0 | grep libstdc++ || fail "the runtime needs libstdc++"

  # Another C library stands in for Android's: what musl has too is not glibc's alone.
  local others
  mapfile -t others < <(ldd libweft.so.0 | grep -oP '=> \K\S*/lib(c\+\+|unwind|gcc_s)\S*')
  # Weft names neither of these two: glibc's pthread_atfork and libc++'s timed waits bring them.
  { symbols --defined-only /lib/ld-musl-x86_64.so.1 "${others[@]}" &&
    printf '%s\n' __register_atfork pthread_cond_clockwait; } | sort -u >offered
  ! symbols --undefined-only libweft.so.0 | comm -23 - offered | grep . ||
    fail "the runtime needs the symbols above, which only glibc has"

  # The example, on a model that starts at byte 5 of its standard input.
  { printf 'start' && cat model.weft && printf 'end'; } >package
  sed "s/weft_model_load_file(device, argv\[1\],/weft_model_load_descriptor(device, 0, 5, atoll(argv[1]), NULL,/" \
    "$root/examples/run_zeros.c" >asset.c
  mkdir weft
  cp "$root/api/c/weft.h" weft
  clang-22 -I . asset.c ./libweft.so.0 -Wl,-rpath,"$PWD" -o asset
  expect "$expected_result" env -i PATH=/usr/bin POCL_CACHE_DIR="$PWD/pocl" \
    ./asset "$(stat -c %s model.weft)" 3 <package
}
