#!/bin/bash
# A guest's first process. It runs the command, and tells the launcher how that goes, a line at a
# time: "ready", "exit CODE", and "done" with the sizes of the two output streams.
trap '/run/guest/bin/busybox poweroff -f' EXIT
cd /run/guest || exit
# shellcheck source=/dev/null
. ./settings.sh
export HOME=/root PATH=/run/guest/bin:${host_path:+$host_path:}/usr/sbin:/usr/bin:/sbin:/bin
exec 3<>control

tell() {
  echo "$1" >&3
  read -r <&3
}

if [[ $PVRDMA_DEVICE == rxe0 ]]; then rdma link add rxe0 type rxe netdev eth0 || exit; fi
# The kernel fills the GID table in the background. Entry 1 is the IPv4 address.
gid=/sys/class/infiniband/$PVRDMA_DEVICE/ports/1/gids/1
until grep -q :ffff: "$gid"; do
  [[ -e $gid ]] || exit
  sleep 0.1
done

# Pipes, since a port can be opened only once and programs open /dev/stdout anew.
for stream in output error; do
  mkfifo $stream.pipe
  tee $stream <$stream.pipe | wc -c >$stream.size &
done
exec 4>output.pipe 5>error.pipe

ours=(/proc/[0-9]*)
tell ready
(
  exec >&4 2>&5 3>&- 4>&- 5>&-
  cd "${directory:?}" || cd /
  if [[ ${terminal_size-} ]]; then
    read -r rows columns <<<"$terminal_size"
    exec <>/dev/hvc0 >&0 2>&0
    stty rows "$rows" cols "$columns"
    exec setsid --ctty --wait "$@"
  fi
  if [[ -e /run/guest/input ]]; then exec < <(cat /run/guest/input); else exec </dev/null; fi
  exec env -- "$@"
) &
wait $!
# The guest stays up until all have ended, since its peers may still need its acknowledgements.
tell "exit $?"

# Whatever the command left running would hold the pipes open.
exec 4>&- 5>&-
kill -STOP -1
for process in /proc/[0-9]*; do
  [[ " ${ours[*]} " == *" $process "* ]] || kill -KILL "${process#/proc/}" 2>/dev/null
done
kill -CONT -1
wait
tell "done $(<output.size) $(<error.size)"
