#include "rtl/verify/tools.h"

#include <fmt/core.h>

#include <vector>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "posix/subprocess.h"

namespace pvrdma::cosim {
namespace {

/// The last line that a script prints is its verdict.
Check run_script(const RtlFolders& folders, const char* group, std::string_view name,
                 std::vector<std::string> words) {
  words[0] = folders.scripts + '/' + words[0];
  words.push_back(folders.source);
  const posix::Captured run = posix::capture(words, posix::Stderr::merged);
  const std::string output(trimmed(run.out));
  const std::size_t last_line = output.rfind('\n') + 1;
  return {group, std::string(name), run.succeeded, output.substr(last_line),
          output.substr(0, last_line)};
}

}  // namespace

void require_formal_tools() {
  for (const char* tool : {"yosys", "z3"}) {
    if (posix::capture({tool, "--version"}, posix::Stderr::merged).succeeded) continue;
    throw InputError(fmt::format("--formal needs {0}; install the package {0}", tool));
  }
}

Check check_lint(const RtlFolders& folders) {
  return run_script(folders, "static", "lint", {"verify/lint"});
}

std::optional<std::string> yosys_parse_error(const RtlFolders& folders, const char* purpose) {
  const Check parsed = run_script(folders, "static", "parse", {"verify/parse", purpose});
  return parsed.passed ? std::nullopt : std::optional(parsed.summary);
}

Check check_synthesis(const RtlFolders& folders) {
  return run_script(folders, "static", "synthesis", {"verify/synthesise"});
}

Check check_cells(const RtlFolders& folders, std::uint64_t clock) {
  return run_script(folders, "static", "cells", {"verify/map_to_cells", std::to_string(clock)});
}

Check check_four_states(const RtlFolders& folders) {
  if (posix::find_program("iverilog")) {
    return run_script(folders, "random", "four_states", {"verify/four_states"});
  }
  return {.group = "random",
          .name = "four_states",
          .passed = true,
          .summary = "left out: it needs iverilog; install the package iverilog",
          .warning = true};
}

Check check_proof(const RtlFolders& folders, std::string_view proof) {
  return run_script(folders, "formal", proof, {"formal/prove", std::string(proof)});
}

}  // namespace pvrdma::cosim
