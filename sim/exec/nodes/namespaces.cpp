#include "sim/exec/nodes/namespaces.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <stdexcept>

#include "posix/subprocess.h"
#include "sim/exec/nodes/node_files.h"

namespace pvrdma::exec {
namespace {

namespace fs = std::filesystem;

constexpr std::array kNamespaceKinds{"net", "uts", "ipc", "mnt"};

void mount_new(const char* type, const std::string& at) {
  posix::checked(mount(type, at.c_str(), type, MS_NOSUID, nullptr),
                 fmt::format("mounting a new {} on {}", type, at));
}

void mount_over(const std::string& source, const std::string& at) {
  posix::checked(mount(source.c_str(), at.c_str(), nullptr, MS_BIND, nullptr), "replacing " + at);
}

void put_file(const fs::path& path, const std::string& content) {
  create_directories(path.parent_path());
  posix::write_file(path, content);
}

/// It has no terminals, which Linux feeds in real time, and no clocks.
void make_dev() {
  const posix::Descriptor real(posix::checked(open("/dev", O_PATH | O_CLOEXEC), "/dev"));
  mount_new("tmpfs", "/dev");
  const auto add_device = [&real](const std::string& name, const std::string& at) {
    put_file(at, "");
    mount_over(real.path() + "/" + name, at);
  };
  for (const std::string name : {"null", "zero", "full", "random", "urandom"})
    add_device(name, "/dev/" + name);
  // The supervisor answers when these are opened. They are here for those who look first.
  for (const char* device : {kVerbsDevice, kConnectionDevice}) add_device("null", device);
  fs::create_directory("/dev/shm");
  fs::create_symlink("/proc/self/fd", "/dev/fd");
  for (int number = 0; const std::string name : {"stdin", "stdout", "stderr"})
    fs::create_symlink(fmt::format("/proc/self/fd/{}", number++), "/dev/" + name);
}

void run_ip(const std::string& commands) {
  const std::optional<fs::path> ip = posix::find_program("ip");
  if (!ip) throw std::runtime_error("there is no program 'ip'; install iproute2");
  const std::string batch = fmt::format("{}/batch", kRunFolder);
  posix::write_file(batch, commands);
  const posix::Captured run = posix::capture({*ip, "-batch", batch}, posix::Stderr::merged);
  if (!run.succeeded)
    throw std::runtime_error("joining the nodes needs the kernel's veth and bridge: " + run.out);
}

/// Linux notices a carrier a little later, and programs skip an interface that has none.
void await_carrier(const std::string& interface) {
  const posix::Descriptor any(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{};
  interface.copy(request.ifr_name, IFNAMSIZ - 1);
  for (int tries = 0; tries < 30'000; ++tries, usleep(1000)) {
    posix::checked(ioctl(any.get(), SIOCGIFFLAGS, &request), interface);
    if ((request.ifr_flags & IFF_RUNNING) != 0) return;
  }
  throw std::runtime_error(interface + " did not come up");
}

}  // namespace

NodeNamespaces::NodeNamespaces(std::span<const NodeIdentity> nodes, const std::string& ssh_script) {
  posix::checked(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr),
                 "making the mounts private");
  mount_new("proc", "/proc");
  make_dev();
  const fs::path folder = kRunFolder;
  put_file(folder / "bin/ssh", ssh_script);
  fs::permissions(folder / "bin/ssh", fs::perms::owner_all);
  for (const auto& [name, content] : host_files(nodes.size())) put_file(folder / name, content);
  for (const auto& [path, content] : replaced_files(nodes)) {
    const fs::path copy = folder / fs::path(path).relative_path();
    put_file(copy, content);
    if (fs::exists(path)) mount_over(copy, path);
  }

  hub_ = current();
  for (const NodeIdentity& node : nodes) add_node(node);
  connect(nodes);
}

NodeNamespaces::Handles NodeNamespaces::current() {
  Handles handles;
  for (const char* kind : kNamespaceKinds) {
    const std::string path = fmt::format("/proc/self/ns/{}", kind);
    handles.emplace_back(posix::checked(open(path.c_str(), O_RDONLY | O_CLOEXEC), path));
  }
  return handles;
}

void NodeNamespaces::enter(const Handles& handles) {
  for (const posix::Descriptor& handle : handles) posix::checked(setns(handle.get(), 0), "setns");
}

std::uint64_t NodeNamespaces::network_inode(std::uint32_t node) const {
  struct stat status{};
  fstat(nodes_.at(node).front().get(), &status);
  return status.st_ino;
}

void NodeNamespaces::add_node(const NodeIdentity& identity) {
  const std::string name = host_name(static_cast<std::uint32_t>(nodes_.size()));
  posix::checked(unshare(CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWNS),
                 "making the network, UTS, IPC and mount namespaces of " + name);
  posix::checked(sethostname(name.data(), name.size()), "sethostname");
  mount_new("tmpfs", "/dev/shm");
  mount_new("tmpfs", "/sys/class");
  for (const auto& [path, content] : sysfs_of(identity)) put_file("/sys/class/" + path, content);

  // Where ssh finds them.
  const fs::path links = fs::path(kRunFolder) / "nodes";
  create_directories(links / name);
  fs::create_symlink(name, links / Endpoint{identity.ipv4}.ip_text());
  const Handles& handles = nodes_.emplace_back(current());
  for (std::size_t i = 0; i < handles.size(); ++i) {
    fs::create_symlink(fmt::format("/proc/1/fd/{}", handles[i].get()),
                       links / name / kNamespaceKinds[i]);
  }
  enter(hub_);
}

void NodeNamespaces::connect(std::span<const NodeIdentity> nodes) const {
  const bool has_ipv6 = fs::exists("/proc/sys/net/ipv6");
  // Duplicate detection and neighbour discovery would run in real time.
  const auto raise = [has_ipv6](const std::string& link) {
    return (has_ipv6 ? fmt::format("link set {} addrgenmode none\n", link) : "") +
           fmt::format("link set {} up\n", link);
  };
  std::string hub = "link add hub type bridge\n" + raise("hub");
  std::string neighbours;
  for (std::uint32_t node = 0; node < nodes.size(); ++node) {
    const std::string mac = mac_text(nodes[node].mac);
    hub += fmt::format(
        "link add {0} index {1} mtu {2} master hub type veth peer name {3} index 2 mtu {2} "
        "address {4} netns /proc/1/fd/{5}\n{6}",
        host_name(node), 100 + node, kInterfaceMtu, kInterfaceName, mac, nodes_[node].front().get(),
        raise(host_name(node)));
    for (const int family : {AF_INET, AF_INET6}) {
      if (family == AF_INET6 && !has_ipv6) continue;
      neighbours +=
          fmt::format("neighbour add {} lladdr {} dev {} nud permanent\n",
                      Endpoint{nodes[node].address_in(family)}.ip_text(), mac, kInterfaceName);
    }
  }
  run_ip(hub);
  for (std::uint32_t node = 0; node < nodes.size(); ++node) {
    enter(node);
    std::string own = "link set lo up\n" + raise(kInterfaceName) +
                      fmt::format("address add {}/8 broadcast + dev {}\n",
                                  Endpoint{nodes[node].ipv4}.ip_text(), kInterfaceName);
    if (has_ipv6) {
      own += fmt::format("address add {}/64 dev {} nodad\n",
                         Endpoint{nodes[node].link_local}.ip_text(), kInterfaceName);
    }
    run_ip(own + neighbours);
    await_carrier(kInterfaceName);
    enter(hub_);
    await_carrier(host_name(node));
  }
}

}  // namespace pvrdma::exec
