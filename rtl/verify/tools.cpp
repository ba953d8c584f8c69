#include "rtl/verify/tools.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>
#include <vector>

#include "model/core/input_error.h"
#include "model/core/quantity.h"

namespace pvrdma::cosim {
namespace {

struct ToolRun {
  bool passed = false;
  std::string output;
};

ToolRun run_tool(std::vector<std::string> words) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  ToolRun run;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    run.output.append(buffer.data(), static_cast<std::size_t>(count));
  }
  close(ends[0]);
  if (failure != 0)
    return {false, fmt::format("cannot run {}: {}", words[0], std::strerror(failure))};
  int status = 0;
  run.passed = waitpid(child, &status, 0) == child && status == 0;
  return run;
}

/// The last line that a script prints is its verdict.
Check run_script(const RtlFolders& folders, const char* group, std::string_view name,
                 std::vector<std::string> words) {
  words[0] = folders.scripts + '/' + words[0];
  words.push_back(folders.source);
  const ToolRun run = run_tool(std::move(words));
  const std::string output(trimmed(run.output));
  const std::size_t last_line = output.rfind('\n') + 1;
  return {group, std::string(name), run.passed, output.substr(last_line),
          output.substr(0, last_line)};
}

}  // namespace

void require_formal_tools() {
  for (const char* tool : {"yosys", "z3"}) {
    if (run_tool({tool, "--version"}).passed) continue;
    throw InputError(fmt::format("--formal needs {0}; install the package {0}", tool));
  }
}

Check check_lint(const RtlFolders& folders) {
  return run_script(folders, "static", "lint", {"verify/lint"});
}

Check check_synthesis(const RtlFolders& folders) {
  return run_script(folders, "static", "synthesis", {"verify/synthesise"});
}

Check check_proof(const RtlFolders& folders, std::string_view proof) {
  return run_script(folders, "formal", proof, {"formal/prove", std::string(proof)});
}

}  // namespace pvrdma::cosim
