#include "sim/exec/nodes/sandbox.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>
#include <system_error>

#include "sim/exec/nodes/namespaces.h"
#include "sim/exec/nodes/node_files.h"
#include "sim/exec/trace/filter.h"
#include "sim/exec/trace/procfs.h"
#include "sim/exec/trace/tracer.h"

namespace pvrdma::exec {
namespace {

// Three kinds of process report to the supervisor, in lines, on one socket: the keeper, which makes
// the namespaces; their init, which builds the nodes; and a launcher for each command.

void say(int channel, const std::string& word, std::string rest = "") {
  std::ranges::replace(rest, '\n', ' ');
  posix::write_all(channel, fmt::format("{} {}\n", word, rest), "the supervisor's socket");
}

void await_byte(int channel) {
  char byte = 0;
  if (read(channel, &byte, 1) != 1) _exit(1);
}

[[noreturn]] void run_reporting(int channel, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    say(channel, "error", error.what());
  }
  _exit(0);
}

/// `real_proc` is the supervisor's /proc.
std::string outer_id(const posix::Descriptor& real_proc) {
  std::array<char, 32> id{};
  posix::checked(static_cast<int>(readlinkat(real_proc.get(), "self", id.data(), id.size() - 1)),
                 "/proc/self");
  return id.data();
}

void close_all_but(std::vector<int> kept) {
  std::ranges::sort(kept);
  unsigned from = STDERR_FILENO + 1;
  for (const unsigned number : kept) {
    if (number > from) close_range(from, number - 1, 0);
    from = std::max(from, number + 1);
  }
  close_range(from, ~0U, 0);
}

[[noreturn]] void become(const Launch& launch) {
  if (!launch.has_input) dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(launch.out, STDOUT_FILENO);
  dup2(launch.err, STDERR_FILENO);
  close_all_but({});
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  const rlimit no_cores{};
  setrlimit(RLIMIT_CORE, &no_cores);
  set_environment();
  try {
    trap_calls();
    posix::exec(launch.command);
  } catch (const std::system_error& error) {
    std::fputs(fmt::format("pvrdma-sim: {}\n", error.what()).c_str(), stderr);
    // As a shell does.
    _exit(error.code() == std::errc::no_such_file_or_directory ? 127 : 126);
  }
}

void check_traps() {
  posix::Subprocess trial([]() -> int {
    // The allocator may read the clock, and here no tracer serves a trapped rdtsc.
    std::signal(SIGSEGV, [](int) { _exit(0); });
    trap_calls();
    _exit(0);
  });
  trial.wait();
  if (trial.exit_code() != 0) throw std::runtime_error("it needs seccomp filters and PR_SET_TSC");
}

void be_init(int channel, std::span<const NodeIdentity> nodes, const std::vector<Launch>& launches,
             const std::string& ssh_script) {
  // The terminal's Ctrl-C is for the supervisor alone.
  setsid();
  const posix::Descriptor real_proc(open("/proc", O_PATH | O_CLOEXEC));
  const std::filesystem::path folder = std::filesystem::current_path();
  say(channel, "init", outer_id(real_proc));
  const NodeNamespaces namespaces(nodes, ssh_script);
  check_traps();
  std::string networks;
  for (std::uint32_t node = 0; node < nodes.size(); ++node)
    networks += fmt::format("{} ", namespaces.network_inode(node));
  say(channel, "networks", networks);

  std::signal(SIGCHLD, SIG_IGN);
  for (const Launch& launch : launches) {
    const auto ready = posix::socket_pair();
    if (posix::checked(fork(), "fork") == 0) {
      run_reporting(channel, [&] {
        namespaces.enter(launch.node);
        posix::checked(chdir(folder.c_str()),
                       fmt::format("the nodes have no folder '{}'", folder.string()));
        posix::checked(personality(ADDR_NO_RANDOMIZE), "turning address randomisation off");
        say(channel, "launcher", outer_id(real_proc));
        say(ready.second.get(), "");
        await_byte(channel);
        become(launch);
      });
    }
    await_byte(ready.first.get());
    close(launch.out);
    close(launch.err);
  }
  pollfd supervisor{channel, POLLRDHUP};
  while (poll(&supervisor, 1, -1) <= 0) continue;
}

}  // namespace

Sandbox::Sandbox(std::span<const NodeIdentity> nodes, const std::vector<Launch>& launches,
                 const std::string& ssh_script) {
  const int channel = channel_.second.get();
  keeper_.emplace([&]() -> int {
    std::vector<int> kept{channel};
    for (const Launch& launch : launches) kept.insert(kept.end(), {launch.out, launch.err});
    close_all_but(kept);
    run_reporting(channel, [&] {
      posix::checked(unshare(CLONE_NEWUSER),
                     "it needs user namespaces, which a container or a sysctl may forbid");
      say(channel, "unshared");
      await_byte(channel);
      posix::checked(
          unshare(CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWIPC),
          "it needs PID, mount, network, UTS and IPC namespaces");
      const pid_t init = posix::checked(fork(), "fork");
      if (init == 0) run_reporting(channel, [&] { be_init(channel, nodes, launches, ssh_script); });
      close_all_but({});
      while (waitpid(init, nullptr, 0) < 0 && errno == EINTR) continue;
    });
  });
  channel_.second = {};
  try {
    take_over(launches.size());
  } catch (const std::exception& error) {
    end();
    throw std::runtime_error(fmt::format("exec cannot run here: {}", error.what()));
  }
}

Sandbox::~Sandbox() { end(); }

void Sandbox::take_over(std::size_t launches) {
  expect("unshared");
  map_users();
  posix::write_all(channel_.first.get(), "!", "the keeper's socket");
  init_ = std::stoi(expect("init"));
  std::istringstream networks(expect("networks"));
  for (std::uint64_t inode = 0; networks >> inode;) networks_.push_back(inode);
  const std::string path = proc_path(init_, std::string("root") + kRunFolder);
  folder_ = posix::Descriptor(posix::checked(open(path.c_str(), O_PATH | O_CLOEXEC), path));
  while (processes_.size() < launches) {
    const pid_t process = processes_.emplace_back(std::stoi(expect("launcher")));
    Tracer::seize(process);
    const posix::Descriptor handle(
        posix::checked(static_cast<int>(syscall(SYS_pidfd_open, process, 0)), "pidfd_open"));
    const posix::Descriptor copy(posix::checked(
        static_cast<int>(syscall(SYS_pidfd_getfd, handle.get(), STDERR_FILENO, 0)), "pidfd_getfd"));
  }
}

void Sandbox::let_go() {
  posix::write_all(channel_.first.get(), std::string(processes_.size(), '!'),
                   "a launcher's socket");
}

std::string Sandbox::expect(const std::string& word) {
  while (received_.find('\n') == std::string::npos) {
    if (!posix::read_some(channel_.first.get(), received_))
      throw std::runtime_error("the process that makes the nodes has died");
  }
  const std::string line = received_.substr(0, received_.find('\n'));
  received_.erase(0, line.size() + 1);
  const std::string rest = line.substr(line.find(' ') + 1);
  if (!line.starts_with(word)) throw std::runtime_error(rest);
  return rest;
}

/// The user is root inside. A real root keeps its rights over other users' files.
void Sandbox::map_users() const {
  const auto write_map = [this](const std::string& name, const std::string& text) {
    posix::write_file(proc_path(keeper_->id(), name), text);
  };
  write_map("setgroups", "deny");
  for (const auto& [name, own] : {std::pair("uid_map", geteuid()), {"gid_map", getegid()}}) {
    std::string all;
    std::ifstream ranges(fmt::format("/proc/self/{}", name));
    for (std::uint64_t inside = 0, outside = 0, count = 0; ranges >> inside >> outside >> count;)
      all += fmt::format("{0} {0} {1}\n", inside, count);
    write_map(name, geteuid() == 0 ? all : fmt::format("0 {} 1\n", own));
  }
}

std::optional<std::uint32_t> Sandbox::node_of(pid_t thread) const {
  struct stat status{};
  stat(proc_path(thread, "ns/net").c_str(), &status);
  const auto found = std::ranges::find(networks_, status.st_ino);
  if (found == networks_.end()) return std::nullopt;
  return static_cast<std::uint32_t>(found - networks_.begin());
}

void Sandbox::end() {
  channel_.first = {};
  // Linux then kills all in its namespace, and the keeper ends once their tracer has reaped them.
  if (init_ != 0) kill(init_, SIGKILL);
  for (siginfo_t ended{};
       waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT | __WALL) == 0 || errno == EINTR; ended = {}) {
    if (ended.si_pid == keeper_->id()) break;
    if (ended.si_pid != 0) waitpid(ended.si_pid, nullptr, __WALL);
  }
  keeper_->wait();
}

}  // namespace pvrdma::exec
