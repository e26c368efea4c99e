# shellcheck shell=bash disable=SC2154
# The cross-built archive under wine, whose OpenCL.dll calls this system's driver.

on_windows() {
  LC_ALL=C.UTF-8 WINEPREFIX="$build_cache/wine" WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= \
    /usr/lib/wine/wine64 "$@"
}

# usage: refuses TEXT COMMAND...
refuses() {
  ! "${@:2}" >refusal 2>&1 || fail "succeeded: ${*:2}"
  grep -qF -- "$1" refusal || fail "${*:2} printed '$(<refusal)', not '$1'"
}

# No one code page can spell the names.
try_windows_files() {
  local weft=(on_windows weft/bin/weft.exe) folder="модель 模型 🧵" file
  cp -r "$root/testing/cases/edge/external_data" "$folder"
  expect "1 passed" "${weft[@]}" check "модель*"
  echo old >"$folder/é.weft"
  WEFT_CACHE_DIR="$folder/кэш" "${weft[@]}" compile "$folder\\model.onnx" -o "$folder\\é.weft"
  expect "weights" "${weft[@]}" inspect "$folder/é.weft"
  refuses "is one of the inputs" "${weft[@]}" compile "$folder/model.onnx" -o "$folder/MODEL.ONNX"
  refuses "$folder/none.weft: cannot open" "${weft[@]}" inspect "$folder/none.weft"
  refuses "it is a folder" "${weft[@]}" compile "$model" -o "$folder"
  WEFT_OPENCL_LIBRARY=none.dll refuses "none.dll: cannot load" "${weft[@]}" devices
  [[ -z "$(find "$folder" -name '*.tmp')" ]] || fail "a temporary file is left in $folder"

  # Kernels and the compiled model are kept, by default in the user's local data.
  local default=("$build_cache"/wine/drive_c/users/*/AppData/Local)
  rm -rf "${default[0]}/weft"
  WEFT_CACHE_DIR="" "${weft[@]}" bench "$model" --shape n=1,h=2,w=3 >/dev/null
  WEFT_CACHE_DIR="$folder/кэш" "${weft[@]}" bench "$model" --shape n=1,h=2,w=3 >/dev/null
  for file in {"${default[0]}/weft","$folder/кэш"}/*.{bin,weft-model}; do
    [[ -f "$file" ]] || fail "the cache has no $file"
  done
}

check_windows() {
  install_packages wine64
  unpack_release windows
  ! x86_64-w64-mingw32-objdump -p weft/bin/* | grep 'DLL Name' | grep -Eiv ' (advapi32|dbghelp|kernel32|msvcrt)\.dll' ||
    fail "the binaries need the libraries above"
  on_windows weft/bin/weft.exe devices

  ./host compile "$model" -o model.weft
  local library
  for library in weft weft_onnx; do
    x86_64-w64-mingw32-gcc-posix -std=c99 -Wall -Werror -I weft/include "$root/examples/run_zeros.c" \
      "weft/lib/$library.lib" -o "weft/bin/by_$library.exe"
    expect "$expected_result" on_windows "weft/bin/by_$library.exe" model.weft 3
  done
  compiles_alike gpu on_windows weft/bin/weft.exe
  try_windows_files
  on_windows weft/bin/weft.exe check "${cases[@]}"
}
