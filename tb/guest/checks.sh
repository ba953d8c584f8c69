#!/bin/bash
# Runs the named groups of checks inside two guests, and prints "ok NAME" or "FAILED NAME" for each:
#   sim/run guest --guests 2 --slice lockstep -- tb/guest/checks.sh pingpong perftest
# shellcheck disable=SC2317  # Functions are called by name, through "check" and the arguments.
here=$(dirname "$(readlink -f "$0")")
failed=0

check() {
  local name=$1 output
  shift
  guest-barrier || exit
  if output=$("$@" 2>&1); then
    echo "ok $name"
  else
    printf '%s\nFAILED %s\n' "$output" "$name"
    failed=1
  fi
}

pair() { guest-pair timeout 300 "$@"; }

# Runs a command, which must succeed and print something that matches the pattern.
prints() {
  local pattern=$1 output status
  shift
  output=$("$@" 2>&1)
  status=$?
  echo "$output"
  ((status == 0)) && grep -Eq "$pattern" <<<"$output"
}

checked_ping_pong() {
  local output
  output=$(prints '^50 iters in' pair "$@" -n 50 -c)
  local status=$?
  echo "$output"
  # A wrong byte gets a complaint but no exit code.
  ((status == 0)) && [[ $output != *"invalid data"* ]]
}

verified_rping() {
  local role=(-c -a)
  ((PVRDMA_GUEST == 0)) && role=(-s)
  prints 'ping data: rdma-ping-9:' pair rping -V -v -C 10 -S 9000 "${role[@]}" | cut -c 1-100
  return "${PIPESTATUS[0]}"
}

# Kernel clients use what no program can: fast registration and remote invalidation.
nvme_target() {
  local subsystem=/sys/kernel/config/nvmet/subsystems/disk port=/sys/kernel/config/nvmet/ports/1
  modprobe nvmet_rdma && mount -t configfs configfs /sys/kernel/config || return
  seq 1000000 | head -c 4M >/dev/shm/disk
  mkdir "$subsystem" "$subsystem/namespaces/1" "$port"
  echo 1 >"$subsystem/attr_allow_any_host"
  echo 1 >"$subsystem/namespaces/1/buffered_io"
  echo -n /dev/shm/disk >"$subsystem/namespaces/1/device_path"
  echo 1 >"$subsystem/namespaces/1/enable"
  echo rdma >"$port/addr_trtype"
  echo ipv4 >"$port/addr_adrfam"
  echo "$PVRDMA_ADDRESS" >"$port/addr_traddr"
  echo 4420 >"$port/addr_trsvcid"
  ln -s "$subsystem" "$port/subsystems" && guest-barrier && guest-barrier || return
  rm "$port/subsystems/disk"
  seq 2 1000000 | head -c 4M | cmp - /dev/shm/disk
}

nvme_host() {
  modprobe nvme_rdma && guest-barrier || return
  echo "transport=rdma,traddr=$PVRDMA_PEER,trsvcid=4420,nqn=disk" >/dev/nvme-fabrics || return
  until [[ -b /dev/nvme0n1 ]]; do sleep 0.1; done
  seq 1000000 | head -c 4M | cmp - /dev/nvme0n1 || return
  seq 2 1000000 | head -c 4M | dd of=/dev/nvme0n1 bs=64K iflag=fullblock oflag=direct || return
  echo 1 >/sys/class/nvme/nvme0/delete_controller && guest-barrier
}

reload_driver() {
  rmmod vmw_pvrdma && [[ ! -e /sys/class/infiniband/vmw_pvrdma0 ]] && modprobe vmw_pvrdma || return
  until grep -q :ffff: /sys/class/infiniband/vmw_pvrdma0/ports/1/gids/1; do sleep 0.1; done
}

quiet_kernel() {
  # What the kernel says of QEMU's hardware, before it loads a module, is not the model's doing.
  ! dmesg --decode | sed -n '/vmxnet3/,$p' | grep -E '^kern *:(warn|err|crit|alert|emerg)' |
    grep -v 'loading out-of-tree module taints kernel'
}

group_devinfo() {
  check devinfo prints 'state:\s+PORT_ACTIVE' ibv_devinfo -v
}

# Checks nothing: it prints, on one line, what guest 0 sees of its links.
group_links() {
  ((PVRDMA_GUEST == 0)) || return 0
  local device=/sys/class/infiniband/$PVRDMA_DEVICE
  {
    echo links
    ibv_devinfo -v | sed -nE 's/^\s*active_(mtu|width|speed):\s*(.*) \(.*/\2/p'
    cat "$device/ports/1/rate" "$device"/device/{current,max}_link_{speed,width}
  } | paste -s -d '|'
}

group_pingpong() {
  check rc_pingpong checked_ping_pong ibv_rc_pingpong -g 1
  check rc_pingpong_events checked_ping_pong ibv_rc_pingpong -g 1 -e
  check ud_pingpong checked_ping_pong ibv_ud_pingpong -g 1 -s 2048
  check ud_pingpong_events checked_ping_pong ibv_ud_pingpong -g 1 -s 2048 -e
  check srq_pingpong checked_ping_pong ibv_srq_pingpong -g 1
  check srq_pingpong_events checked_ping_pong ibv_srq_pingpong -g 1 -e
  check rc_pingpong_ipv6 checked_ping_pong ibv_rc_pingpong -g 0 -e
}

group_perftest() {
  local test result='^ [0-9]+ +50 '
  # Not every server prints the result.
  ((PVRDMA_GUEST == 0)) && result='remote address'
  for test in {send,write,read,atomic}_{lat,bw}; do
    check "$test" prints "$result" pair "ib_$test" -F -x 1 -n 50
  done
}

group_rping() {
  check rping verified_rping
}

group_exchange() {
  check exchange pair /usr/bin/python3 "$here/exchange.py"
}

group_nvme() {
  if ((PVRDMA_GUEST == 0)); then check nvme nvme_target; else check nvme nvme_host; fi
}

group_reload() {
  check reload reload_driver
  check rping_after_reload verified_rping
}

for group; do "group_$group" || failed=1; done
check kernel_log quiet_kernel
exit $failed
