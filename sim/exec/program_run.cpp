#include "sim/exec/program_run.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "model/core/quantity.h"
#include "sim/exec/calls/clock_calls.h"
#include "sim/exec/calls/futexes.h"
#include "sim/exec/calls/polls.h"
#include "sim/exec/calls/process_calls.h"
#include "sim/exec/calls/timers.h"
#include "sim/exec/calls/transfers.h"
#include "sim/exec/cm/connection_file.h"
#include "sim/exec/commands.h"
#include "sim/exec/nodes/sandbox.h"
#include "sim/exec/program_output.h"
#include "sim/exec/rdma/adapters.h"
#include "sim/exec/time/clock.h"
#include "sim/exec/trace/shared_core.h"
#include "sim/measure/series_recorder.h"
#include "sim/measure/total.h"
#include "sim/report/data_files.h"
#include "sim/workload/testbed.h"

namespace pvrdma::exec {
namespace {

/// More than this is not set-up, but traffic that the program may be timing.
constexpr std::uint64_t kMostSetupBytesPerNode = 1 << 20;

/// It needs no `rdtsc`.
Time wall_time() {
  timespec value{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &value);
  return value.tv_sec * kSecond + value.tv_nsec * kNanosecond;
}

template <typename Property>
auto of_each_node(sim::System& system, Property property) {
  std::vector<decltype(property(0))> values;
  values.reserve(system.nodes());
  for (std::uint32_t node = 0; node < system.nodes(); ++node) values.push_back(property(node));
  return values;
}

std::vector<NodeIdentity> identities_in(sim::System& system) {
  return of_each_node(system, [&system](std::uint32_t node) {
    const sim::Driver& driver = system.host(node).driver();
    return NodeIdentity{driver.mac(),
                        driver.gid(sim::kLinkLocalGid),
                        driver.gid(sim::kIpv4Gid),
                        driver.caps().node_guid,
                        driver.caps().gid_tbl_len,
                        system.params().node(node).link.rate};
  });
}

Supervisor::Options options_for(const sim::Program& program, sim::Testbed& testbed) {
  const sim::SystemParams& params = testbed.system().params();
  return {of_each_node(testbed.system(),
                       [&params](std::uint32_t node) { return params.node(node).host.cpu.wakeup; }),
          params.stall_limit, program.cpu_scale, program.compute_limit, testbed.seed()};
}

/// The layers, from the lowest, and the loop that runs the model between their stops.
class ProgramRun {
 public:
  ProgramRun(const sim::Program& program, sim::Testbed& testbed)
      : program_(program), testbed_(testbed) {
    serve_clocks(supervisor_);
    serve_polls(supervisor_);
    serve_futexes(supervisor_);
    serve_processes(supervisor_, [this](pid_t thread) { return sandbox_.node_of(thread); });
    serve_connections(supervisor_, files_, connections_);
    sockets_.on_listen =
        connections_.on_listen = [this](std::uint32_t node) { commands_.on_listen(node); };
    log_.on_first_post = [this] { begin_series(); };
    supervisor_.listen({.check = [this] { check(); },
                        .failed = [this](const RunFailure& failure) { end(&failure); }});
    // A thread that polls many files makes the supervisor hold a copy of each.
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  // The programs' objects go without a word to the devices.
  ~ProgramRun() { system_.abandon(); }
  ProgramRun(const ProgramRun&) = delete;
  ProgramRun& operator=(const ProgramRun&) = delete;

  void run() {
    sandbox_.let_go();
    try {
      while (!has_ended_ && !system_.monitor().failure()) advance();
    } catch (const RunFailure& failure) {
      end(&failure);
    }
    supervisor_.halt();
    scheduler_.files().check();
    output_.finish();
  }

  void report(sim::Outcome& outcome) {
    if (series_) series_->finish(outcome);
    outcome.results = log_.results();
    if (!outcome.results.empty()) outcome.total = sim::total_of(outcome.results);
    outcome.program = {commands_.exit_code(), output_.kept()};
    std::ranges::copy(supervisor_.warnings(), std::back_inserter(outcome.warnings));
    if (sockets_.bytes_between_nodes() > kMostSetupBytesPerNode * nodes_.size()) {
      outcome.warnings.push_back(
          fmt::format("the programs sent {} bytes over TCP or UDP, which do not cross the modelled "
                      "fabric: each "
                      "write takes {}, whatever its size",
                      sockets_.bytes_between_nodes(), format_quantity(kSetupDelay, Unit::time)));
    }
  }

 private:
  Sandbox make_sandbox() {
    const int out = program_.output.value_or(STDOUT_FILENO);
    const int err = program_.output.value_or(STDERR_FILENO);
    std::vector<posix::Descriptor> ends;
    std::vector<Launch> launches;
    for (std::uint32_t node = 0; node < (program_.pair ? 2 : 1); ++node) {
      const std::string prefix = program_.pair ? fmt::format("[{}] ", node) : "";
      Launch& launch =
          launches.emplace_back(Launch{node, program_.command, node == 0 && program_.has_input});
      launch.out = ends.emplace_back(output_.add(out, prefix)).get();
      launch.err = ends.emplace_back(output_.add(err, prefix)).get();
      if (node != 0) launch.command.push_back(Endpoint{nodes_[0].ipv4}.ip_text());
    }
    return {nodes_, launches, posix::read_file(sim::data_folder() / "exec/ssh")};
  }

  void advance() {
    check();
    Headway& headway = scheduler_.headway();
    headway.note_progress(system_.monitor().last_progress());
    headway.note_try();
    const bool has_commands = adapters_.has_commands();
    const Time next = has_commands ? next_kernel_activity() : Alarm::next_due();
    if (next > end_of_time() || headway.has_stalled(now())) {
      if (await_input()) return headway.note_progress(now());
      if (next > end_of_time())
        throw RunFailure{"deadlock", "nothing is left that could wake a thread"};
      throw RunFailure{"stall",
                       fmt::format("the programs did nothing but wait for {} (sim.stall_limit)",
                                   format_quantity(headway.limit(), Unit::time))};
    }
    testbed_.runner().run_quantum(next, kNever, series_ ? &*series_ : nullptr, !has_commands);
  }

  /// Simulated time stands still until a thread that reads the run's input can go on.
  bool await_input() {
    const auto reads = [](const Thread* thread) {
      return thread->wait && thread->wait->kind == Wait::Kind::input;
    };
    if (std::ranges::none_of(supervisor_.table().processes(), [&reads](const Process* process) {
          return std::ranges::any_of(process->threads, reads);
        })) {
      return false;
    }
    constexpr int kMilliseconds = 100;
    for (pollfd input{STDIN_FILENO, POLLIN}; poll(&input, 1, kMilliseconds) <= 0;) check();
    scheduler_.files().check();
    return true;
  }

  void check() {
    SharedCore::trap_own_counter();
    const auto& progress = testbed_.runner().hooks().progress;
    if (progress && !progress({.simulated = now()}))
      throw RunFailure{"interrupted", "interrupted; these are the results so far"};
    if (wall_time() - began_ > program_.timeout) {
      throw RunFailure{"timeout", fmt::format("the run took more than {} of wall time (--timeout)",
                                              format_quantity(program_.timeout, Unit::time))};
    }
    if (!output_.error().empty()) throw RunFailure{"error", output_.error()};
  }

  void end(const RunFailure* failure) {
    if (std::exchange(has_ended_, true)) return;
    supervisor_.halt();
    if (failure == nullptr) return sim::Runner::pause();
    // Whatever followed a command's failure is of less interest.
    const RunFailure& first = commands_.failure() ? *commands_.failure() : *failure;
    testbed_.runner().fail(first.kind, first.message + supervisor_.describe_waits());
  }

  void begin_series() {
    std::vector<std::uint32_t> paced;
    for (std::uint32_t node = 0; node < system_.nodes(); ++node) {
      if (system_.params().node(node).adapter.qp.cc.algorithm != kNoControl) paced.push_back(node);
    }
    series_.emplace(system_.monitor(), system_.fabric(),
                    of_each_node(system_,
                                 [this](std::uint32_t node) {
                                   return sim::SeriesRecorder::Source{host_name(node),
                                                                      &log_.of_node(node)};
                                 }),
                    paced);
    sim::Runner::pause();
  }

  const sim::Program& program_;
  sim::Testbed& testbed_;
  sim::System& system_ = testbed_.system();
  const std::vector<NodeIdentity> nodes_ = identities_in(system_);
  const Time began_ = wall_time();
  SharedCore core_;
  Supervisor supervisor_{options_for(program_, testbed_)};
  Scheduler& scheduler_ = supervisor_.scheduler();
  ProgramOutput output_{scheduler_.files()};
  Sandbox sandbox_ = make_sandbox();
  Files files_{supervisor_, sandbox_.folder()};
  Sockets sockets_{supervisor_, files_, nodes_};
  Transfers transfers_{supervisor_, files_, sockets_};
  Timers timers_{supervisor_, files_};
  TrafficLog log_{system_, testbed_.runner().hooks().request};
  Adapters adapters_{supervisor_, files_, system_, nodes_, log_, program_.every_poll};
  ConnectionManager connections_{
      nodes_,
      of_each_node(system_,
                   [this](std::uint32_t node) { return system_.host(node).driver().active_mtu(); }),
      testbed_.seed()};
  Commands commands_{supervisor_, sandbox_.processes(),
                     [this](const RunFailure* failure) { end(failure); }};
  std::optional<sim::SeriesRecorder> series_;
  bool has_ended_ = false;
};

}  // namespace

void run_program(const sim::Program& program, sim::Testbed& testbed, sim::Outcome& outcome,
                 const std::function<void()>& at_end) {
  ProgramRun run(program, testbed);
  run.run();
  run.report(outcome);
  at_end();
}

}  // namespace pvrdma::exec
