# shellcheck shell=bash
# What the scripts share: stopping at an error, and installing what is missing.

set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { echo "==> $*" >&2; }

# need_packages PACKAGE...: installs those of the Debian packages that are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "This is not Debian, so install the likes of these yourself: $*"
    return
  fi
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "error: there is no sudo; as root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    apt=(sudo "${apt[@]}")
  fi
  say "Installing with apt: ${missing[*]}"
  # One unreachable source fails the update, but may hold nothing that is needed.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

need_test_packages() {
  need_packages chromium gcc libc6-arm64-cross libc6-dev-arm64-cross libclang-rt-22-dev \
    qemu-user
}

# need_venv FOLDER REQUIREMENTS [PIP FLAG...]: makes a Python environment that has
# those packages and imports ingot from the build tree. Both paths are from the root.
need_venv() {
  local venv=$root/$1 requirements=$root/$2
  # The copy is made last, so an interrupted installation is taken up again.
  if cmp -s "$requirements" "$venv/requirements.txt" && [[ -x $venv/bin/python ]]; then
    return
  fi
  say "Installing $2 into $1"
  [[ -x $venv/bin/python && -x $venv/bin/pip ]] || "${PYTHON:-/usr/bin/python3}" -m venv "$venv"
  "$venv/bin/python" -m pip install -q --disable-pip-version-check "${@:3}" -r "$requirements" >&2
  local site
  site=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  realpath -ms --relative-to="$site" "$root/build/python" >"$site/ingot.pth"
  cp "$requirements" "$venv/requirements.txt"
}

# Runs a command, and notes a failure for `finish` instead of stopping.
failures=()
step() {
  say "$1"
  "${@:2}" || failures+=("$1")
}

finish() {
  if ((${#failures[@]})); then
    say "Failed: ${failures[*]}"
    exit 1
  fi
  say "All passed"
}
