# shellcheck shell=bash
# Sourced by the scripts that read the RTL.

# Copies the RTL in folder $1 (default: the project's) to a temporary folder, goes there, and lists
# its files in `sources`, packages first. The tools then see no path that needs quoting.
enter_copy_of_rtl() {
  local ours file
  ours=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
  local rtl=${1:-$ours}
  if [[ ! -f $rtl/pvrdma_slice.sv ]]; then
    echo "there is no pvrdma_slice.sv in '$rtl'" >&2
    exit 2
  fi
  workspace=$(mktemp -d)
  trap 'rm -rf "$workspace"' EXIT
  shopt -s nullglob
  cp "$rtl"/*.{sv,svh,v,vh} "$workspace"
  cp -r "$ours/formal" "$workspace"
  if [[ -d $rtl/formal ]]; then cp -r "$rtl/formal" "$workspace"; fi
  cd "$workspace" || exit 1
  sources=(*_pkg.sv)
  for file in *.sv *.v; do
    [[ $file == *_pkg.sv ]] || sources+=("$file")
  done
}

# Prints the verdict, which is always the last line, and fails.
fail() {
  echo "$1"
  exit 1
}
