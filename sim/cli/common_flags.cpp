#include "sim/cli/common_flags.h"

#include <fmt/format.h>

#include "model/core/input_error.h"
#include "sim/study/test_flags.h"

namespace pvrdma::sim {

void RequestFlags::declare_workload(Flags& flags) {
  flags.text("WORKLOAD", "", request_.workload,
             fmt::format("A scenario file, the name of an example, or a test: {}",
                         fmt::join(test_names(), ", ")));
  flags.required();
  flags.group("Test flags, as in perftest");
  for (const TestFlag& flag : test_flags()) {
    const auto set = [this, &flag](const std::string& value) { request_.set(flag.key, value); };
    if (flag.value.empty()) {
      flags.action(flag.names, [set] { set("on"); }, flag.help);
    } else {
      flags.read(flag.names, flag.value, set, flag.help);
    }
  }
  flags.group("Accepted and ignored, so that a pasted command works");
  for (const char* names : {"-d,--ib-dev", "-i,--ib-port", "-x,--gid-index"}) {
    flags.read(names, "VALUE", [](const std::string&) {}, "");
  }
  for (const char* names : {"-F,--CPU-freq", "--report_gbits"}) flags.action(names, [] {}, "");
}

void RequestFlags::declare_parameters(Flags& flags) {
  flags.group("System");
  flags.text("--preset", "NAME|FILE", request_.preset,
             fmt::format("Parameters to start from (default {})", kDefaultPreset));
  flags.texts("--set", "KEY=VALUE", assignments_, "Set a parameter; 'params' lists them");
}

void RequestFlags::declare_simulation(Flags& flags) {
  flags.group("System");
  const auto into = [this](const char* key) {
    return [this, key](const std::string& value) { request_.set(key, value); };
  };
  flags.read("--slice", "tlm|rtl|lockstep", into("slice"),
             "What runs the doorbell and CQ logic (default tlm)");
  flags.read("--seed", "N", into("seed"), "Seed of all randomness (default 1)");
}

Request RequestFlags::request() const {
  Request request = request_;
  for (const std::string& assignment : assignments_) {
    const Setting setting = parse_setting(assignment);
    request.set(setting.key, setting.value);
  }
  return request;
}

std::vector<Setting> RequestFlags::settings(std::uint32_t nodes) const {
  const Request stated = request();
  std::vector<Setting> all = read_preset(stated.preset).settings;
  all.insert(all.end(), stated.settings.begin(), stated.settings.end());
  SystemParams::from(all, nodes);
  return all;
}

void WaveFlags::declare(Flags& flags) {
  flags.group("Waves");
  flags.text("--vcd", "FILE", options_.path,
             "Model state and RTL signals; FST if FILE ends in .fst");
  flags.quantity("--vcd-from", options_.from, Unit::time, 0, kEndOfTime, "Start recording here");
  flags.quantity("--vcd-to", options_.to, Unit::time, 0, kEndOfTime, "Stop recording here");
  flags.quantity("--vcd-last", options_.last, Unit::time, 1, kEndOfTime,
                 "Keep only this much before the failure or the end");
  flags.texts("--vcd-scope", "SCOPE", options_.scopes,
              "Keep a scope, such as node.0 or slice.rtl; repeats");
}

std::optional<waves::WaveOptions> WaveFlags::options() const {
  if (options_.path.empty()) {
    if (options_.from != 0 || options_.to != kNever || options_.last != kNever ||
        !options_.scopes.empty()) {
      throw InputError("--vcd-from, --vcd-to, --vcd-last and --vcd-scope need --vcd FILE");
    }
    return std::nullopt;
  }
  return options_;
}

void declare_limits(Flags& flags, ChildLimits& limits) {
  constexpr std::uint64_t kMostParallel = 512;
  flags.group("Running");
  flags.quantity("-j,--jobs", limits.parallel, Unit::count, 1, kMostParallel,
                 "Simulations at once (default: one for each processor)");
  flags.quantity("--time-limit", limits.cpu_time, Unit::time, kMillisecond, kEndOfTime,
                 "CPU time after which a simulation is given up");
  flags.quantity("--memory-limit", limits.memory, Unit::size, 1 << 20, std::uint64_t{1} << 50,
                 "Memory above which a simulation is given up");
}

}  // namespace pvrdma::sim
