#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/study/test_flags.h"

namespace pvrdma::sim {

/// A command line of perftest's among its pasted output.
struct PastedCommand {
  struct Flag {
    const TestFlag* flag = nullptr;
    std::string name;  ///< As typed.
    std::string value;
  };

  /// Those in a line, whatever prompt, wrapper or redirection surrounds them.
  static std::vector<PastedCommand> find_in(std::string_view line);

  bool runs(const std::string& test_name) const;
  bool is_client() const { return !server.empty(); }

  std::string test;  ///< Such as "write_bw", or "_bw" where a shell variable stands for the verb.
  std::string server;
  bool in_background = false;
  std::vector<Flag> flags;  ///< Those with a bearing on the figures.
  std::vector<std::string> faults;
};

/// Whether the line opens a shell loop, in which one command makes several runs.
bool opens_loop(const std::vector<std::string>& words);

}  // namespace pvrdma::sim
