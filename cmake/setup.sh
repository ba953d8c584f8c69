# shellcheck shell=bash
# Set-up that sim/run, tb/run and .ci/run share. All its output goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)

# Prints the Debian packages of each group that is named.
packages_of() {
  local group
  for group in "$@"; do
    case $group in
      build)
        echo g++ cmake ninja-build pkgconf verilator libsystemc-dev libfmt-dev libisal-dev \
          libpcap-dev libcli11-dev nlohmann-json3-dev libtomlplusplus-dev libcsv-dev \
          libnlopt-cxx-dev libjemalloc-dev libjs-chart.js libseccomp-dev
        echo dpkg-dev file # For cpack.
        ;;
      fst) echo gtkwave ;;
      formal) echo yosys z3 iverilog ;;
      guest)
        echo qemu-system-x86 ibverbs-utils ibverbs-providers rdmacm-utils perftest iproute2 kmod \
          make gcc-12 binutils xz-utils libelf1
        ;;
      exec)
        echo iproute2 ibverbs-providers ibverbs-utils rdmacm-utils perftest libibverbs-dev \
          librdmacm-dev
        ;;
      mpich) echo mpich libmpich-dev ;;
      openmpi) echo openmpi-bin libopenmpi-dev ;;
      middleware) echo ucx-utils libfabric-bin ;;
      tests)
        packages_of exec
        echo libgtest-dev libgmock-dev librapidcheck-dev libbenchmark-dev tshark python3
        ;;
      browser) echo chromium chromium-sandbox ;;
      slow-tests)
        packages_of browser mpich openmpi middleware
        echo slurmctld slurmd slurm-client munge git python3-pyverbs rdma-core
        ;;
      guest-tests) packages_of guest && echo python3-pyverbs rdma-core procps ;;
      long-tests) packages_of slow-tests guest-tests ;;
      sanitizers) echo clang-22 libclang-rt-22-dev llvm-22 ;;
      fuzz) echo clang-19 libclang-rt-19-dev ;;
      bench) echo libns3-dev libgsl-dev libsqlite3-dev ;;
      lint) echo clang-format-19 clang-tidy-22 shellcheck flake8 mypy ;;
    esac
  done
}

install_groups() {
  if ! command -v dpkg-query >/dev/null; then
    return # Not Debian: CMake names whatever is missing.
  fi
  local package packages missing=() as_root=()
  packages=$(packages_of "$@")
  for package in $packages; do
    dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing Debian packages: ${missing[*]}"
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root, and there is no sudo. Install them as root, then try again."
      return 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq || echo "Going on with the package lists that are here."
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
} >&2 </dev/null

# Usage: configure FOLDER [NAME=VALUE...]. Runs CMake if the folder is new or a value has changed.
configure() {
  local folder=$1 rtl="" option stale=""
  shift
  if [[ -n ${PVRDMA_RTL_DIR:-} ]]; then
    if [[ ! -d $PVRDMA_RTL_DIR ]]; then
      echo "PVRDMA_RTL_DIR: there is no folder '$PVRDMA_RTL_DIR'"
      exit 2
    fi
    rtl=$(realpath "$PVRDMA_RTL_DIR")
  fi
  set -- "$@" "PVRDMA_RTL_DIR=$rtl"
  [[ -f $folder/build.ninja ]] || stale=yes
  for option in "$@"; do
    [[ $stale ]] || grep -qxF -- "$option" <(sed 's/:[A-Z]*=/=/' "$folder/CMakeCache.txt") || stale=yes
  done
  if [[ $stale ]]; then
    echo "Configuring $folder"
    cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING "${@/#/-D}"
  fi
} >&2 </dev/null

# Usage: build FOLDER TARGET. Two builds in one folder take turns.
build() (
  cd "$1" || exit
  local quiet=()
  if [[ ! -t 2 && -x bin/pvrdma-sim ]]; then quiet=(--quiet); fi
  flock . ninja -j "$(nproc)" "${quiet[@]}" "$2"
) >&2 </dev/null
