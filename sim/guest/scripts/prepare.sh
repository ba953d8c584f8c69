#!/bin/bash
# Builds the guests' kernel and initramfs from Debian's packages, as any user, into the folder $1.
# Debian leaves vmw_pvrdma out of its kernel, so it is compiled, unchanged, from Debian's source.
set -euo pipefail
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin

image=$1
boot_modules=(virtio_pci virtio_console 9pnet_virtio 9p overlay)
other_modules=(vmxnet3 vmw_pvrdma rdma_rxe rdma_ucm ib_uverbs ib_umad crc32_generic crc32c_generic
  nvme_rdma nvmet_rdma)

say() { echo "pvrdma-sim: $*" >&2; }
fail() {
  say "$@"
  exit 1
}
dependency() { apt-cache depends "$1" | awk -v name="$2" '/Depends:/ && $2 ~ name { print $2 }'; }

mkdir -p "$(dirname "$image")"
exec 9>"$image.lock"
flock 9
[[ -d $image ]] && exit 0

# Kbuild cannot work under a path with a space in it, which the cache's may be.
work=$(mktemp -d /var/tmp/pvrdma-sim-prepare.XXXXXX)
trap 'rm -rf "$work" "$image.new"' EXIT
trap 'exit 1' INT TERM HUP
cd "$work"

kernel=$(dependency linux-image-amd64 '^linux-image-') || true
[[ $kernel ]] || fail "apt knows no package linux-image-amd64; run 'sudo apt-get update'"
release=${kernel#linux-image-}
headers=linux-headers-$release
common=$(dependency "$headers" '-common$')
kbuild=$(dependency "$headers" '^linux-kbuild-')
source=linux-source-$(cut -d. -f1,2 <<<"$release")
version=$(apt-cache show --no-all-versions "$headers" | awk '/^Version:/ { print $2 }')

say "preparing the guest, once: downloading Linux $release (about 230 MB)"
apt-get download -qq -o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 "$kernel" "$headers" \
  "$common" "$kbuild=$version" "$source=$version" busybox-static >&2 ||
  fail "cannot download the guest's packages; if they are gone, run 'sudo apt-get update'"
for package in ./*.deb; do dpkg-deb --extract "$package" root; done
rm ./*.deb

say "building vmw_pvrdma"
driver=$source/drivers/infiniband/hw/vmw_pvrdma
tar -xf "root/usr/src/$source.tar.xz" --occurrence "$driver"
sed -i "s| /usr/src/| $work/root/usr/src/|" "root/usr/src/$headers/Makefile"
env -u MAKEFLAGS -u CC make -C "root/usr/src/$headers" -j "$(nproc)" M="$work/$driver" \
  CONFIG_INFINIBAND_VMWARE_PVRDMA=m modules >build.log 2>&1 ||
  fail "cannot build vmw_pvrdma:"$'\n'"$(tail -n 20 build.log)"
[[ -d root/lib/modules ]] || ln -sT usr/lib root/lib
strip --strip-debug -o "root/lib/modules/$release/kernel/vmw_pvrdma.ko" "$driver/vmw_pvrdma.ko"
depmod -b root "$release"

mkdir -p initramfs/{bin,dev,proc,sys,share} "initramfs/lib/modules/$release"
cp "$(find root -type f -path '*/bin/busybox')" initramfs/bin
cp "root/lib/modules/$release"/modules.{order,builtin*} "initramfs/lib/modules/$release"
modprobe -C /dev/null -d "$work/root" -S "$release" --show-depends -a "${boot_modules[@]}" \
  "${other_modules[@]}" | awk '$1 == "insmod" { print $2 }' | sort -u |
  xargs cp -t "initramfs/lib/modules/$release"
depmod -b initramfs "$release"
cat >initramfs/init <<EOF
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
modprobe -a ${boot_modules[*]}
mount -t 9p -o trans=virtio,version=9p2000.L,ro share /share
exec sh /share/boot.sh
EOF
chmod +x initramfs/init

rm -rf "$image.new"
mkdir "$image.new"
(cd initramfs && find . | bin/busybox cpio -o -H newc -R 0:0 2>/dev/null) >"$image.new/initramfs"
cp "root/boot/vmlinuz-$release" "$image.new/kernel"
mv "$image.new" "$image"
