#!/bin/bash
# Runs a command beside a private one-node Slurm on loopback, which is stopped afterwards.
set -euo pipefail
PATH=$PATH:/usr/sbin

state=$(mktemp -d)
daemons=()
trap 'kill "${daemons[@]}" 2>/dev/null; wait; rm -rf "$state"' EXIT

read -r controller_port node_port < <(python3 -c '
import socket
listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(listener.getsockname()[1] for listener in listeners))')

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MailProg=/bin/true
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2
PartitionName=test Nodes=ALL Default=YES
CONF
# The daemons listen on the address of the host's name, which Debian puts on loopback.
address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }')
if [[ $address != 127.* ]]; then
  echo "$0: $(hostname) is at $address, which is not loopback" >&2
  exit 1
fi
sed -i "s/127\.0\.0\.1/$address/" "$SLURM_CONF"

start() {
  "$@" >>"$state/log" 2>&1 &
  daemons+=($!)
}

await() {
  for _ in {1..300}; do
    "$@" && return
    sleep 0.2
  done
  cat "$state/log" >&2
  return 1
}

mungekey --create --keyfile "$state/munge.key"
start munged --foreground --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
  --pid-file "$state/munged.pid" --seed-file "$state/munged.seed"
await test -S "$state/munge.socket"
start slurmctld -D
start slurmd -D
await sh -c 'sinfo --noheader --format=%T 2>/dev/null | grep -qx idle'
"$@"
await sh -c '! squeue --noheader | grep -q .'
