#include "sim/guest/qemu.h"

#include <fmt/format.h>

#include <cstdlib>
#include <initializer_list>

#include "model/core/input_error.h"
#include "posix/subprocess.h"
#include "sim/fabric/fabric.h"

namespace pvrdma::sim::guest {
namespace {

std::string output_of(const std::vector<std::string>& command) {
  return posix::capture(command, posix::Stderr::merged).out;
}

}  // namespace

Qemu Qemu::find(const std::string& name) {
  const auto program = posix::find_program(name);
  if (!program) throw InputError(fmt::format("--qemu: there is no program '{}'", name));
  const auto offers = [&program](const std::string& device) {
    return output_of({*program, "-device", device + ",help"}).starts_with(device + " options:");
  };
  if (offers("vfio-user-pci")) return {*program, DeviceProtocol::vfio_user};
  const bool proxy_crashes = output_of({*program, "--version"}).find(" 10.0.") != std::string::npos;
  if (offers("x-pci-proxy-dev") && !proxy_crashes) return {*program, DeviceProtocol::proxy};
  throw InputError(
      fmt::format("'{}' has neither vfio-user-pci nor a working x-pci-proxy-dev: use QEMU 7.2, or "
                  "10.1 or later",
                  program->string()));
}

std::vector<std::string> command_for(const Qemu& qemu, const VirtualMachine& machine) {
  std::vector<std::string> words{qemu.program, "-nodefaults", "-no-user-config", "-no-reboot"};
  const auto add = [&words](const char* option, const std::string& value) {
    words.insert(words.end(), {option, value});
  };
  const auto add_socket = [&add](const std::string& id, int socket) {
    add("-chardev", fmt::format("socket,id={},fd={}", id, socket));
  };

  // One processor, since the proxy deadlocks with more. Five-level paging is slow to emulate.
  add("-machine", "q35,memory-backend=ram");
  add("-accel", "tcg");
  add("-cpu", "max,la57=off");
  add("-m", "1G");
  add("-object", "memory-backend-memfd,id=ram,size=1G,share=on");
  add("-display", "none");
  add("-serial", "stdio");
  add("-kernel", machine.image / "kernel");
  add("-initrd", machine.image / "initramfs");
  // The kernel's checks of its clocks fail on a busy host.
  add("-append",
      "console=ttyS0 panic=-1 mitigations=off no_timer_check tsc=reliable cryptomgr.notests");

  for (const auto& [tag, path] : {std::pair{"host", "/"}, {"share", kShareFolder}}) {
    add("-fsdev", fmt::format("local,id={},path={},security_model=none,readonly=on,multidevs=remap",
                              tag, path));
    add("-device", fmt::format("virtio-9p-pci,fsdev={0},mount_tag={0}", tag));
  }
  add("-device", "virtio-serial-pci,max_ports=8");
  for (const VirtualMachine::Port& port : machine.ports) {
    add_socket(port.name, port.socket);
    add("-device", fmt::format("{0},chardev={1},name={1}",
                               port.is_terminal ? "virtconsole" : "virtserialport", port.name));
  }

  // On the root bus, vfio would hide the adapter's link registers.
  const bool uses_vfio = qemu.protocol == DeviceProtocol::vfio_user;
  if (uses_vfio) add("-device", "pcie-root-port,id=rp,addr=6.0,hotplug=off");

  // The driver takes the adapter only as a later function of a vmxnet3.
  add("-netdev", fmt::format("socket,id=net,fd={}", machine.netdev));
  add("-device", fmt::format("vmxnet3,netdev=net,{},multifunction=on,romfile=,mac={:02x}",
                             uses_vfio ? "bus=rp,addr=0.0" : "addr=6.0",
                             fmt::join(Fabric::mac_of(machine.index), ":")));
  if (!machine.has_adapter) return words;
  if (uses_vfio) {
    // The driver reads the results of some register writes at once.
    add("-device",
        fmt::format(
            R"({{"driver":"vfio-user-pci","bus":"rp","addr":"0.1","x-no-posted-writes":true,)"
            R"("socket":{{"type":"unix","path":"{}"}}}})",
            kVfioSocket));
  } else {
    add_socket("qtest", machine.qtest);
    add("-qtest", "chardev:qtest");
    add("-qtest-log", "none");
    add("-device", fmt::format("x-pci-proxy-dev,id=rdma,addr=6.1,fd={}", machine.device));
  }
  return words;
}

}  // namespace pvrdma::sim::guest
