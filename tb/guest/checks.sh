#!/bin/bash
# Runs the named groups of checks inside two guests, and prints "ok NAME" or "FAILED NAME" for each:
#   sim/run guest --guests 2 --slice lockstep -- tb/guest/checks.sh pingpong perftest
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
  local test
  for test in {send,write,read,atomic}_{lat,bw}; do
    check "$test" prints '^ [0-9]+ +50 ' pair "ib_$test" -F -x 1 -n 50
  done
}

group_rping() {
  check rping verified_rping
}

group_exchange() {
  check exchange pair /usr/bin/python3 "$here/exchange.py"
}

group_reload() {
  check reload reload_driver
  check rping_after_reload verified_rping
}

for group; do "group_$group" || failed=1; done
check kernel_log quiet_kernel
exit $failed
