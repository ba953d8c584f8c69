#pragma once

#include <array>
#include <csignal>

namespace pvrdma::sim {

/// While one exists, Ctrl-C, SIGTERM and SIGHUP are counted instead of ending the process.
class Interruption {
 public:
  Interruption();
  ~Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  /// How many have come so far. In a child, how many its parent passed on.
  static int count();
  /// A forked child hears only from its parent, and so hears a terminal's Ctrl-C once.
  static void become_child();
  static void pass_on(pid_t child);

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP, SIGUSR1};
  std::array<struct sigaction, kSignals.size()> previous_{};
};

}  // namespace pvrdma::sim
