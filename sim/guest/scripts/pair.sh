#!/bin/bash
# guest-pair COMMAND...: runs a server on guest 0 and, once it listens, a client on each other
# guest. The client's command ends with guest 0's address.
if (($# == 0 || PVRDMA_GUESTS < 2)); then
  echo "usage: guest-pair COMMAND..., on every one of two or more guests (--guests 2)" >&2
  exit 2
fi
if ((PVRDMA_GUEST > 0)); then
  guest-barrier || exit
  exec "$@" "${PVRDMA_ADDRESS%.*}.1"
fi

listeners() {
  awk '$4 == "0A" { print $2 }' /proc/net/tcp /proc/net/tcp6
  rdma resource show cm_id state LISTEN
}

before=$(listeners)
"$@" &
server=$!
while [[ -d /proc/$server && $(listeners) == "$before" ]]; do sleep 0.1; done
guest-barrier || kill $server
wait $server
