#!/bin/sh
# Runs under BusyBox in a guest's initramfs: starts the network and the RDMA device, then moves
# into the host's file tree, under an overlay that keeps every change in the guest's memory.
set -e
# If the first process exits, the kernel buries the cause under a backtrace.
trap 'poweroff -f' EXIT
# shellcheck source=/dev/null
. /share/settings.sh

modprobe -a vmxnet3 crc32_generic crc32c_generic ib_uverbs rdma_ucm
if [ "$PVRDMA_DEVICE" = rxe0 ]; then modprobe rdma_rxe; else modprobe vmw_pvrdma; fi
hostname "guest$PVRDMA_GUEST"
echo 0 >/proc/sys/net/ipv6/conf/eth0/accept_dad
ip link set lo up
ip link set eth0 mtu "${ethernet_mtu:?}" up
ip address add "$PVRDMA_ADDRESS/24" dev eth0

mkdir /host /changes /next
mount -t 9p -o trans=virtio,version=9p2000.L,cache=loose,msize=512000,ro host /host
mount -t tmpfs tmpfs /changes
mkdir /changes/upper /changes/work
mount -t overlay -o lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work overlay /next

mkdir -p /next/lib/modules
mount --bind /lib/modules /next/lib/modules
mount -t tmpfs tmpfs /next/run
mkdir /next/run/guest /next/run/guest/bin /dev/pts /dev/shm
cp /share/*.sh /next/run/guest
cp /bin/busybox /next/run/guest/bin
for helper in barrier pair; do
  cp "/share/$helper.sh" "/next/run/guest/bin/guest-$helper"
done
chmod +x /next/run/guest/bin/*
for port in /sys/class/virtio-ports/*; do
  ln -s "/dev/${port##*/}" "/next/run/guest/$(cat "$port/name")"
done
mount -t devpts devpts /dev/pts
mount -t tmpfs tmpfs /dev/shm
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
cp /share/hosts /next/etc/hosts
for tree in dev proc sys; do mount --move "/$tree" "/next/$tree"; done
exec chroot /next /bin/bash /run/guest/session.sh
