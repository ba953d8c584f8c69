# shellcheck shell=bash
# Sourced by the scripts that read the RTL.

# Copies the RTL in folder $1 (default: the project's) to a temporary folder, goes there, and lists
# its files in `sources`, packages first. The tools then see no path that needs quoting.
# A folder that `verify --rtl` made says itself what `sources` and `verilator_options` are; the
# first then begins with -I and -D options.
enter_copy_of_rtl() {
  local ours file
  ours=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
  local rtl=${1:-$ours}
  if [[ ! -f $rtl/pvrdma_slice.sv && ! -f $rtl/.arguments ]]; then
    echo "there is no pvrdma_slice.sv in '$rtl'" >&2
    exit 2
  fi
  workspace=$(mktemp -d)
  trap 'rm -rf "$workspace"' EXIT
  shopt -s nullglob
  verilator_options=()
  if [[ -f $rtl/.arguments ]]; then
    cp -r "$ours/formal" "$rtl/." "$workspace"
    cd "$workspace" || exit 1
    # The user's properties win over ours, wherever they are.
    for file in formal/*.svh; do
      if [[ $(find . -mindepth 3 -path "*/$file") ]]; then rm "$file"; fi
    done
    mapfile -t sources <.arguments
    # shellcheck disable=SC2034 # For the script that sources this.
    mapfile -t verilator_options <.verilator-options
    return
  fi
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
