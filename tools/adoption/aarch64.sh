# shellcheck shell=bash disable=SC2154
# The cross-built archive and wheel, under qemu.

arm64="$build_cache/arm64"

# Unpacks this system's release of PoCL and Python for arm64, and installs nothing.
make_arm64_root() {
  [[ ! -f "$arm64/ld/ld" ]] || return 0
  rm -rf "$arm64"
  mkdir -p "$arm64/ld" apt/lists/partial apt/archives/partial
  local package apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o Dir::State::status=/dev/null -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt"
    -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update || true # Some sources have no arm64.
  "${apt[@]}" install -y --download-only --no-install-recommends pocl-opencl-icd ocl-icd-libopencl1 python3
  for package in apt/archives/*.deb; do dpkg-deb -x "$package" "$arm64"; done
  # PoCL finds its files from its own path, and qemu does not redirect every call that looks for one.
  sed -i "s|^|$arm64/usr/lib/aarch64-linux-gnu/|" "$arm64/etc/OpenCL/vendors/pocl.icd"
  # ONNX Runtime crashes on the host's description of its processors.
  mkdir -p "$arm64/proc"
  # shellcheck disable=SC2046
  printf 'processor: %s\nCPU implementer: 0x41\nCPU architecture: 8\nCPU variant: 0x4\nCPU part: 0xd0b\nCPU revision: 1\n\n' \
    $(seq 0 $(($(nproc --all) - 1))) >"$arm64/proc/cpuinfo"
  # PoCL links each kernel, and the linker runs outside qemu.
  cat >"$arm64/ld/ld" <<END
#!/bin/sh
exec aarch64-linux-gnu-ld --sysroot="$arm64" -L=/lib/aarch64-linux-gnu -L=/usr/lib/aarch64-linux-gnu \\
  -L"$(dirname "$(aarch64-linux-gnu-gcc -print-libgcc-file-name)")" "\$@"
END
  chmod +x "$arm64/ld/ld"
}

# PoCL's cache is kept, as its compiler is slow under emulation.
on_arm64() {
  env -u WEFT_OPENCL_LIBRARY COMPILER_PATH="$arm64/ld" OCL_ICD_VENDORS="$arm64/etc/OpenCL/vendors" \
    POCL_CACHE_DIR="$arm64/kernels" qemu-aarch64-static -cpu cortex-a76 -L "$arm64" "$@"
}

try_arm64_wheel() {
  python3 -m venv environment
  WEFT_WHEEL_CPU=aarch64 environment/bin/pip wheel -q --no-deps "$clone"
  local wheel=(weft_runtime-*_aarch64.whl)
  local tag="${wheel[0]##*-}"
  environment/bin/pip install -q --target site --only-binary=:all: --platform "${tag%.whl}" \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 "${wheel[0]}" onnxruntime
  expect "weft " on_arm64 site/bin/weft --version
  PYTHONPATH=site on_arm64 "$arm64/usr/bin/python3" -B "$here/three_ways.py" "$model"
}

check_aarch64() {
  install_packages qemu-user-static
  unpack_release aarch64
  make_arm64_root
  on_arm64 weft/bin/weft devices

  # Files that x86-64 has compiled, through each library.
  local library
  for library in weft weft-shared weft-onnx; do
    # shellcheck disable=SC2046
    aarch64-linux-gnu-gcc "$root/examples/run_zeros.c" -o "$library.out" $(flags_of "$library")
  done
  ./host compile "$model" --target cpu -o cpu.weft
  ./host compile "$model" --target mali -o mali.weft
  expect "$expected_result" on_arm64 ./weft.out cpu.weft 3
  expect "$expected_result" on_arm64 -E LD_LIBRARY_PATH=weft/lib ./weft-shared.out mali.weft 3
  expect "$expected_result" on_arm64 -E LD_LIBRARY_PATH=weft/lib ./weft-onnx.out mali.weft 3
  compiles_alike mali on_arm64 weft/bin/weft

  try_arm64_wheel
  on_arm64 weft/bin/weft check --target mali "${cases[@]}"
}
