# shellcheck shell=bash
# Installs Debian's packages, for a script that defines `fail`.

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# It does nothing for those that are there.
install_packages() {
  command -v apt-get >/dev/null || fail "this needs apt-get; docs/building.md lists the packages"
  local missing=() package
  for package; do
    [[ "$(dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null)" == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  as_root apt-get update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y \
    --no-install-recommends "${missing[@]}"
}
