#include "sim/calibrate/perftest_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "model/core/input_error.h"

namespace pvrdma::sim {
namespace {

class Interpreter {
 public:
  Interpreter(const Transcript& transcript, const std::string& path, MeasuredRuns& into)
      : transcript_(transcript), path_(path), into_(into) {}

  void run() {
    std::vector<MeasuredRun> runs;
    std::map<std::pair<std::string, bool>, std::vector<std::size_t>> by_test_and_end;
    for (const PrintedRun& printed : transcript_.runs) {
      const MeasuredRun& run = runs.emplace_back(begin(printed));
      by_test_and_end[{run.curve.test.name, run.from_server}].push_back(runs.size() - 1);
    }
    // A flag at either end bears on the figures of both.
    std::vector<Commands> commands(runs.size());
    for (const auto& [kind, indices] : by_test_and_end) {
      for (const bool client : {true, false}) pair_up(kind.first, client, indices, commands);
    }
    for (std::size_t i = 0; i < runs.size(); ++i) {
      finish(transcript_.runs[i], commands[i], runs[i]);
      into_.runs.push_back(std::move(runs[i]));
    }
    warn_of_overlap();
    for (const Transcript::Command& command : transcript_.commands) {
      if (!paired_.contains(&command)) warn_if_grave(command, "no run is known to be its own");
    }
  }

 private:
  using Commands = std::vector<const Transcript::Command*>;

  std::string place(std::size_t line) const { return fmt::format("{}:{}", path_, line); }
  void warn(std::size_t line, const std::string& text) {
    into_.warnings.push_back(place(line) + ": " + text);
  }

  void warn_if_grave(const Transcript::Command& command, const std::string& doubt) {
    for (const PastedCommand::Flag& given : command.command.flags) {
      if (given.flag->bearing == Bearing::defines) continue;
      return warn(command.line, fmt::format("this command has {}, which changes what the figures "
                                            "mean, and {}",
                                            given.name, doubt));
    }
  }

  void warn_of_overlap() {
    const Transcript::Command* running = nullptr;
    for (const Transcript::Command& one : transcript_.commands) {
      if (!one.command.is_client()) continue;
      if (running != nullptr || (one.command.in_background && one.in_loop)) {
        return warn((running != nullptr ? *running : one).line,
                    "this client runs beside another, yet each figure is taken as that of a test "
                    "with the link to itself");
      }
      if (one.command.in_background) running = &one;
    }
  }

  MeasuredRun begin(const PrintedRun& printed) const {
    MeasuredRun run = printed.banner.run();
    run.curve.origin = place(printed.line);
    run.from_server |= printed.waited_for_client;
    if (run.obstacle.empty()) run.obstacle = printed.obstacle;
    return run;
  }

  /// In order. Where commands are left over, the first of them are taken to have failed.
  void pair_up(const std::string& test, bool client, const std::vector<std::size_t>& runs,
               std::vector<Commands>& into) {
    Commands commands;
    for (const Transcript::Command& one : transcript_.commands) {
      if (one.command.runs(test) && one.command.is_client() == client) commands.push_back(&one);
    }
    if (commands.empty()) return;
    const std::size_t failed = commands.size() - std::min(commands.size(), runs.size());
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (i == commands.size() && !commands.back()->in_loop) {
        return warn_if_grave(*commands.back(),
                             fmt::format("the run at {} is taken to be without it",
                                         place(transcript_.runs[runs[i]].line)));
      }
      const Transcript::Command* command = commands[(failed + i) % commands.size()];
      into[runs[i]].push_back(command);
      paired_.insert(command);
    }
  }

  /// No banner shows these.
  static void take_load(const PastedCommand::Flag& given, MeasuredRun& run) {
    if (!given.flag->apply || given.flag->key == "rx_depth" || given.flag->key == "reversed")
      return;
    try {
      given.flag->apply(run.curve.test, given.flag->value.empty() ? "on" : given.value);
    } catch (const InputError& error) {
      run.obstacle = fmt::format("{}: {}", given.name, error.what());
    }
  }

  void finish(const PrintedRun& printed, const Commands& commands, MeasuredRun& run) {
    std::vector<std::string> caveats = printed.banner.caveats();
    std::set<std::string> flags;
    for (const Transcript::Command* given : commands) {
      const PastedCommand& command = given->command;
      for (const PastedCommand::Flag& flag : command.flags) {
        take_load(flag, run);
        if (take_flag(printed, flag, run, caveats)) {
          flags.insert(flag.flag->long_name() + (flag.value.empty() ? "" : "=" + flag.value));
        }
      }
      for (const std::string& fault : command.faults) {
        caveats.push_back("its command line is not fully understood: " + fault);
      }
      if (!printed.banner.has_addresses() &&
          (command.server == "localhost" || command.server.starts_with("127."))) {
        caveats.emplace_back(
            "it ran on one host, but shows no addresses and is taken as between two");
      }
    }
    run.curve.conditions["flags"] = fmt::format("{}", fmt::join(flags, " "));
    take_rows(printed, run);
    if (!run.obstacle.empty()) return;
    if (printed.rows.empty()) {
      if (!run.from_server) warn(printed.line, "this run has no size with a figure");
      return;
    }
    for (const std::string& caveat : std::set(caveats.begin(), caveats.end())) {
      warn(printed.line, caveat);
    }
  }

  /// Whether it is a condition of the run.
  static bool take_flag(const PrintedRun& printed, const PastedCommand::Flag& given,
                        MeasuredRun& run, std::vector<std::string>& caveats) {
    const TestFlag& flag = *given.flag;
    const auto missing = [&] {
      if (!flag.is_refused())
        return fmt::format("it ran with {}, which hides the adapter's limits", given.name);
      return fmt::format("it ran with {}, and {} is not modelled", given.name, flag.feature);
    };
    switch (flag.bearing) {
      case Bearing::excludes:
        if (printed.banner.obstacle().empty()) run.obstacle = missing();
        return false;
      case Bearing::in_cycles:
        // With -D there is only a mean, which is in usec whatever the flag.
        if (!printed.rows.empty() && printed.rows.front().typical_us > 0)
          run.obstacle = kLatencyInCycles;
        return false;
      case Bearing::one_way_json:
        if (printed.is_json && run.curve.test.bidirectional) {
          run.obstacle = "with --report-both, the JSON holds only one of the two directions";
        }
        return false;
      case Bearing::warns: caveats.push_back(missing()); return true;
      default: break;
    }
    if (flag.apply) apply_flag(printed, given, run.curve.test, caveats);
    return true;
  }

  static void apply_flag(const PrintedRun& printed, const PastedCommand::Flag& given,
                         TestSpec& test, std::vector<std::string>& caveats) {
    const std::optional<std::uint64_t> known_depth = test.rx_depth;
    try {
      given.flag->apply(test, given.value);
    } catch (const InputError& error) {
      caveats.push_back(fmt::format("its {} is passed over: {}", given.name, error.what()));
    }
    if (known_depth || !test.name.starts_with("send")) {
      test.rx_depth = known_depth;
    } else if (test.rx_depth && !printed.rows.empty()) {
      // perftest lowers it to the iterations of a QP, and makes it even.
      const auto iterations = static_cast<std::uint64_t>(printed.rows.front().iterations);
      const std::uint64_t each = iterations / std::max<std::uint64_t>(test.qps.value_or(1), 1);
      test.rx_depth = (std::min(*test.rx_depth, std::max<std::uint64_t>(each, 1)) + 1) / 2 * 2;
    }
  }

  void take_rows(const PrintedRun& printed, MeasuredRun& run) {
    const TestSpec& test = run.curve.test;
    const std::uint64_t qps = std::max<std::uint64_t>(test.qps.value_or(1), 1);
    for (const ResultRow& row : printed.rows) {
      const ResultRow::Time time = row.time(run.curve.is_latency());
      if (!time.remark.empty() && run.obstacle.empty()) {
        warn(row.line, fmt::format("size {}{}: {}", row.bytes, time.ns > 0 ? "" : " is left out",
                                   time.remark));
      }
      if (time.ns == 0) continue;
      run.is_mean = run.curve.is_latency() && row.typical_us == 0;
      run.curve.samples.push_back({.bytes = static_cast<std::uint64_t>(row.bytes),
                                   .ns = time.ns,
                                   .iterations = static_cast<std::uint64_t>(row.iterations) / qps,
                                   .tails_ns = {1000 * row.tails_us[0], 1000 * row.tails_us[1]}});
    }
    if (std::ranges::all_of(printed.rows, &ResultRow::looks_like_cycles)) {
      run.doubts.emplace_back(
          "its latencies are taken as usec, but look like cycles, which perftest prints under the "
          "same header with -C");
    }
    if (run.from_server && test.name == "send_bw" && !test.bidirectional) {
      run.doubts.emplace_back("it is the server's, whose receive rate is taken as the send rate");
    }
  }

  const Transcript& transcript_;
  const std::string& path_;
  MeasuredRuns& into_;
  std::set<const Transcript::Command*> paired_;
};

}  // namespace

void interpret(const Transcript& transcript, const std::string& path, MeasuredRuns& into) {
  Interpreter(transcript, path, into).run();
}

}  // namespace pvrdma::sim
