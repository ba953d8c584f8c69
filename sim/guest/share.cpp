#include "sim/guest/share.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "posix/descriptor.h"
#include "posix/shell_line.h"

namespace pvrdma::sim::guest {
namespace {

std::string address_of_guest(std::uint64_t guest) { return fmt::format("10.77.0.{}", guest + 1); }

/// Linux takes the largest path MTU that fits into the interface's with RoCE's headers.
std::uint64_t ethernet_mtu_for(std::uint64_t path_mtu) {
  constexpr std::uint64_t kRoomForHeaders = 104;
  // The usual 1500 gives 1024 too, and keeps IPv6, which needs 1280.
  return path_mtu == 1024 ? 1500 : path_mtu + kRoomForHeaders;
}

std::vector<std::string> command_of_guest(const GuestOptions& options, std::uint32_t guest) {
  if (!options.command.empty()) return options.command;
  if (guest == 0) return {"bash"};
  // The user reaches the others from guest 0, over the simulated fabric.
  return {"busybox", "telnetd", "-l", "/bin/bash"};
}

std::string settings_for(const GuestOptions& options, std::uint32_t guest) {
  std::string text;
  const auto set = [&text](const char* name, std::string_view value) {
    text += fmt::format("{}={}\n", name, posix::shell_line({std::string(value)}));
  };
  set("export PVRDMA_GUEST", std::to_string(guest));
  set("export PVRDMA_GUESTS", std::to_string(options.guests));
  set("export PVRDMA_ADDRESS", address_of_guest(guest));
  set("export PVRDMA_PEER", address_of_guest((guest + 1) % options.guests));
  set("export PVRDMA_DEVICE", options.soft_roce.contains(guest) ? "rxe0" : "vmw_pvrdma0");
  if (const char* terminal = std::getenv("TERM")) set("export TERM", terminal);
  if (const char* path = std::getenv("PATH")) set("host_path", path);
  set("ethernet_mtu", std::to_string(ethernet_mtu_for(options.path_mtu)));
  set("directory", std::filesystem::current_path().string());
  if (has_terminal(options, guest)) {
    winsize size{};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    set("terminal_size", fmt::format("{} {}", size.ws_row, size.ws_col));
  }
  return text + "set -- " + posix::shell_line(command_of_guest(options, guest)) + "\n";
}

}  // namespace

bool has_terminal(const GuestOptions& options, std::uint32_t guest) {
  return guest == 0 && options.command.empty() && isatty(STDIN_FILENO) != 0 &&
         isatty(STDOUT_FILENO) != 0;
}

void write_share(const std::filesystem::path& folder, const GuestOptions& options,
                 std::uint32_t guest) {
  create_directories(folder);
  for (const auto& script : std::filesystem::directory_iterator(options.scripts)) {
    copy_file(script, folder / script.path().filename());
  }
  posix::write_file(folder / "settings.sh", settings_for(options, guest));
  std::string hosts = "127.0.0.1 localhost\n::1 localhost\n";
  for (std::uint32_t other = 0; other < options.guests; ++other) {
    hosts += fmt::format("{} guest{}\n", address_of_guest(other), other);
  }
  posix::write_file(folder / "hosts", hosts);
}

}  // namespace pvrdma::sim::guest
