#pragma once

// What /proc says of a traced thread. One that is gone has zeros and no mappings.

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace pvrdma::exec {

/// A set of signals, as the kernel has it.
constexpr std::uint64_t signal_bit(int signal) { return std::uint64_t{1} << (signal - 1); }

struct ThreadStatus {
  std::string name;
  pid_t process = 0;
  pid_t parent = 0;
  pid_t inner_id = 0;  ///< As the thread itself sees it.
  std::uint64_t pending = 0;
  std::uint64_t blocked = 0;
  std::uint64_t ignored = 0;
  std::uint64_t caught = 0;
};

struct Mapping {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  bool readable = false;
  bool writable = false;
  bool shared = false;
  std::string path;
};

std::string proc_path(pid_t thread, const std::string& name);
ThreadStatus status_of(pid_t thread);
/// From the lowest.
std::vector<Mapping> mappings_of(pid_t thread);
/// "libfoo.so+0x1234", as addr2line takes it.
std::string place_of(pid_t thread, std::uint64_t address);

}  // namespace pvrdma::exec
