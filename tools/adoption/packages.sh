# shellcheck shell=bash disable=SC2154
# The release archive, the Python package and the cross compiler.

# usage: needs_only_runtimes BINARY
needs_only_runtimes() {
  ! readelf -d "$1" | grep NEEDED | grep -Ev '\[(lib(c|m|dl|rt|pthread|atomic|stdc\+\+|gcc_s)\.so|ld-linux)' ||
    fail "$1 needs the libraries above"
}

check_archive() {
  (cd "$root" && tools/bazel build --noshow_progress --show_result=0 //:release)
  tar -xzf "$root/bazel-bin/release/weft.tar.gz"
  cp "$root/examples/run_zeros.c" .
  needs_only_runtimes weft/bin/weft
  weft/bin/weft compile "$model" -o model.weft
  expect "1 passed" weft/bin/weft check --reference "$model" --shape n=1,h=2,w=3

  # shellcheck disable=SC2046
  cc -std=c99 -Wall -Wextra -Werror -pedantic run_zeros.c -o by-pkg-config \
    $(PKG_CONFIG_PATH=weft/lib/pkgconfig pkg-config --cflags --libs weft)
  cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(example C)
find_package(weft 0.1 REQUIRED)
add_executable(by-cmake run_zeros.c)
target_link_libraries(by-cmake weft::weft)
END
  cmake -B build -DCMAKE_PREFIX_PATH="$PWD/weft" >/dev/null
  cmake --build build >/dev/null
  for program in ./by-pkg-config build/by-cmake; do
    needs_only_runtimes "$program"
    expect "$expected_result" "$program" model.weft 3
  done

  local library=weft/lib/libweft.a
  ! nm -g --defined-only -j "$library" | grep -Ev '^(weft_|weft\.o:|$)' || fail "$library shows the symbols above"
  # An archive cannot be stripped of its relocations, so its size is that of a program of nothing else.
  echo 'int main(void) { return 0; }' |
    cc -s -o whole -x c - -x none -Wl,--whole-archive "$library" -Wl,--no-whole-archive -lstdc++ -lm
  stat -c '%n: %s bytes' "$library" whole
  (($(stat -c %s whole) <= 2000000)) || fail "the runtime is above 2 MB"
}

check_wheel() {
  python3 -m venv environment
  environment/bin/pip wheel -q --no-deps "$clone"
  environment/bin/pip install -q ./weft-*.whl onnx pytest
  local library
  library="$(find environment/lib -name libweft_python.so)"
  ! ldd "$library" | grep -E 'absl|protobuf' | grep -v /weft/lib/ || fail "the wheel lacks the libraries above"
  environment/bin/python -B -m pytest -q -p no:cacheprovider --import-mode=importlib \
    "$clone/api/python/weft_test.py"
}

check_git() {
  python3 -m venv environment
  environment/bin/pip install -q "git+file://$clone" huggingface_hub onnxruntime "tokenizers>=1"
  environment/bin/python "$clone/examples/similarity.py" | tee ours
  environment/bin/python "$clone/examples/similarity.py" --onnxruntime >theirs
  diff <(cut -c9- ours) <(cut -c9- theirs) || fail "the rankings differ"
}

check_aarch64() {
  command -v aarch64-linux-gnu-g++ >/dev/null || fail "install g++-aarch64-linux-gnu"
  mkdir include
  ln -s "$clone" include/weft
  mkdir -p c/weft
  cp "$clone"/api/c/weft*.h c/weft
  protoc -I "$clone" --cpp_out=include program/program.proto program/version1.proto
  # The host's abseil, Protobuf and OpenCL headers serve any architecture.
  {
    find "$clone"/{support,symbolic,tensor,planner,program,opencl,runtime,api/c} -name '*.cc' \
      ! -name '*_test.cc' ! -name '*_benchmark.cc'
    printf '%s\n' include/program/*.pb.cc
  } | xargs -P "$(nproc)" -n 1 aarch64-linux-gnu-g++ -std=c++20 -Wall -Werror -Wno-psabi -c -o /dev/null \
    -DCL_TARGET_OPENCL_VERSION=120 -I include -I c -iquote "$clone" -idirafter /usr/include
}
