#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "posix/descriptor.h"
#include "posix/subprocess.h"
#include "sim/exec/nodes/address.h"

namespace pvrdma::exec {

struct Launch {
  std::uint32_t node = 0;
  std::vector<std::string> command;
  bool has_input = false;  ///< It gets this process's standard input.
  int out = -1;
  int err = -1;
};

/// The nodes' namespaces, and a seized process for each command. No process in them outlives it.
class Sandbox {
 public:
  /// Throws std::runtime_error, which names what the kernel lacks or forbids.
  Sandbox(std::span<const NodeIdentity> nodes, const std::vector<Launch>& launches,
          const std::string& ssh_script);
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  /// They wait for let_go(), and then set their traps and become their commands.
  const std::vector<pid_t>& processes() const { return processes_; }
  void let_go();
  /// The run's own folder, as this process reaches it.
  std::string folder() const { return folder_.path(); }
  /// The one whose network a thread is in.
  std::optional<std::uint32_t> node_of(pid_t thread) const;

 private:
  /// The rest of the next line that starts with this word.
  std::string expect(const std::string& word);
  void map_users() const;
  void take_over(std::size_t launches);
  void end();

  std::pair<posix::Descriptor, posix::Descriptor> channel_ = posix::socket_pair();
  std::optional<posix::Subprocess> keeper_;
  std::string received_;
  pid_t init_ = 0;
  posix::Descriptor folder_;
  std::vector<pid_t> processes_;
  std::vector<std::uint64_t> networks_;
};

}  // namespace pvrdma::exec
