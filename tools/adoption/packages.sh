# shellcheck shell=bash disable=SC2154
# The release archive and the Python package.

# usage: needs_only_runtimes BINARY
needs_only_runtimes() {
  ! readelf -d "$1" | grep NEEDED | grep -Ev '\[(lib(c|m|dl|rt|pthread|atomic|stdc\+\+|gcc_s)\.so|ld-linux)' ||
    fail "$1 needs the libraries above"
}

# usage: shows_only PATTERN LIBRARY
shows_only() {
  ! nm -D --defined-only -j "$2" | grep -Ev "^($1)" || fail "$2 shows the symbols above"
}

try_shared_libraries() {
  local name library
  for name in weft weft_onnx weft_provider; do
    library="weft/lib/lib$name.so"
    needs_only_runtimes "$library"
    ! ldd -r "$library" | grep undefined || fail "$library lacks the symbols above"
  done
  shows_only weft_ weft/lib/libweft.so
  shows_only weft_ weft/lib/libweft_onnx.so
  shows_only 'CreateEpFactories|ReleaseEpFactory' weft/lib/libweft_provider.so
  stat -Lc '%n: %s bytes' weft/lib/*.so
  (($(stat -Lc %s weft/lib/libweft.so) <= 2000000)) || fail "libweft.so is above 2 MB"

  cat >compile.c <<'END'
#include <stdio.h>
#include <weft/weft_onnx.h>

int main(int argc, char** argv) {
  const char* options[] = {"bounds=n=1:3", NULL};
  weft_error* error = weft_compile_onnx(argv[argc - 2], options, argv[argc - 1]);
  if (error != NULL) fputs(weft_error_message(error), stderr);
  return error != NULL;
}
END
  # shellcheck disable=SC2046
  cc -std=c99 -Wall -Wextra -Werror -pedantic compile.c -o compile $(flags_of weft-onnx)
  LD_LIBRARY_PATH=weft/lib ./compile "$model" from-c.weft
  # shellcheck disable=SC2046
  cc run_zeros.c -o shared $(flags_of weft-shared)
  expect "[libweft.so.0]" readelf -d shared
  expect "$expected_result" env LD_LIBRARY_PATH=weft/lib ./shared from-c.weft 3

  # The static library, within an application's own shared object.
  # shellcheck disable=SC2046
  cc -shared -fPIC -Wl,-z,defs,-z,text -Dmain=app_main run_zeros.c -o libapp.so $(flags_of weft)
  needs_only_runtimes libapp.so
  echo 'int app_main(int, char**); int main(int n, char** v) { return app_main(n, v); }' |
    cc -o app -x c - -x none ./libapp.so
  expect "$expected_result" ./app model.weft 3
}

flags_of() { PKG_CONFIG_PATH=weft/lib/pkgconfig pkg-config --cflags --libs "$1"; }

check_archive() {
  (cd "$root" && tools/bazel build --noshow_progress --show_result=0 //:release)
  tar -xzf "$root/bazel-bin/release/weft.tar.gz"
  cp "$root/examples/run_zeros.c" .
  needs_only_runtimes weft/bin/weft
  weft/bin/weft compile "$model" -o model.weft
  expect "1 passed" weft/bin/weft check --reference "$model" --shape n=1,h=2,w=3

  # shellcheck disable=SC2046
  cc -std=c99 -Wall -Wextra -Werror -pedantic run_zeros.c -o by-pkg-config $(flags_of weft)
  cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(example C)
find_package(weft 0.1 REQUIRED)
add_executable(by-cmake run_zeros.c)
target_link_libraries(by-cmake weft::weft)
foreach(kind shared onnx)
  add_executable(${kind} run_zeros.c)
  target_link_libraries(${kind} weft::${kind})
endforeach()
END
  cmake -B build -DCMAKE_PREFIX_PATH="$PWD/weft" >/dev/null
  cmake --build build >/dev/null
  for program in ./by-pkg-config build/by-cmake; do
    needs_only_runtimes "$program"
    expect "$expected_result" "$program" model.weft 3
  done

  for program in build/shared build/onnx; do expect "$expected_result" "$program" model.weft 3; done
  try_shared_libraries

  local library=weft/lib/libweft.a
  ! nm -g --defined-only -j "$library" | grep -Ev '^(weft_|weft\.o:|$)' || fail "$library shows the symbols above"
  # An archive cannot be stripped of its relocations, so its size is that of a program of nothing else.
  echo 'int main(void) { return 0; }' |
    cc -s -o whole -x c - -x none -Wl,--whole-archive "$library" -Wl,--no-whole-archive -lstdc++ -lm
  stat -c '%n: %s bytes' "$library" whole
  (($(stat -c %s whole) <= 2000000)) || fail "the runtime is above 2 MB"
}

# usage: install_wheel PACKAGE...   With those packages, in ./environment.
install_wheel() {
  python3 -m venv environment
  [[ -d "$scratch/wheels" ]] || environment/bin/pip wheel -q --no-deps -w "$scratch/wheels" "$clone"
  wheel="$(echo "$scratch"/wheels/weft_runtime-*-manylinux_*.whl)"
  environment/bin/pip install -q "$wheel" "$@"
}

run_pytest() { environment/bin/python -B -m pytest -q -p no:cacheprovider --import-mode=importlib "$@"; }

check_wheel() {
  install_wheel onnx onnxruntime pytest auditwheel
  local allowed claimed="${wheel##*manylinux_2_}"
  environment/bin/auditwheel show "$wheel" >audit
  allowed="$(tr -s ' \n' ' ' <audit | grep -oP 'with the following platform tag: "manylinux_2_\K\d+')" ||
    fail "auditwheel allows no manylinux tag: $(<audit)"
  ((allowed <= ${claimed%%_*})) || fail "auditwheel allows only manylinux_2_$allowed"
  needs_only_runtimes environment/bin/weft
  expect "1 passed" environment/bin/weft check --reference "$model" --shape n=1,h=2,w=3
  shows_only CreateEpFactories\|ReleaseEpFactory \
    "$(environment/bin/python -c 'import weft; print(weft.provider_library())')"
  run_pytest "$clone"/api/python/*_test.py
}

check_provider() {
  install_wheel onnx onnxruntime pytest
  run_pytest "$clone/api/ort/provider_test.py"
}

check_libraries() {
  install_wheel fastembed magika 'optimum-onnx[onnxruntime]' piper-tts rapidocr silero-vad
  environment/bin/python -B "$clone/tools/adoption/libraries.py"
}

check_git() {
  python3 -m venv environment
  environment/bin/pip install -q "git+file://$clone" huggingface_hub onnxruntime "tokenizers>=1"
  environment/bin/python "$clone/examples/similarity.py" | tee ours
  environment/bin/python "$clone/examples/similarity.py" --onnxruntime >theirs
  diff <(cut -c9- ours) <(cut -c9- theirs) || fail "the rankings differ"
}
