#include "sim/cli/common_flags.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "model/core/input_error.h"
#include "sim/cli/outputs.h"
#include "sim/exec/program_run.h"
#include "sim/report/data_files.h"
#include "sim/study/plugin.h"
#include "sim/study/program_keys.h"
#include "sim/study/test_flags.h"
#include "sim/study/user_rtl.h"

namespace pvrdma::sim {
namespace {

/// A pasted command may name perftest's program with its folder.
std::string workload_named(const std::string& word) {
  const std::string program = word.substr(word.rfind('/') + 1);
  if (program.starts_with("raw_ethernet_") && program.find('.') == std::string::npos) {
    throw InputError(
        fmt::format("{} is not modelled; use send_bw or send_lat with -c UD", program));
  }
  return program.starts_with("ib_") && find_test(program) ? program : word;
}

/// Any word could be a host's name, so this looks for one that was meant as something else.
void ignore_server(const std::string& workload, const std::string& word) {
  const std::string host = word.substr(0, word.find('%'));
  in6_addr parsed{};
  const bool is_address = word == "localhost" || inet_pton(AF_INET, word.c_str(), &parsed) == 1 ||
                          inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
  const auto is_type = [&word](const char* type) { return word.ends_with(type); };
  const bool is_name = word.find_first_of("=/, ") == std::string::npos && !word.starts_with('-') &&
                       word.find_first_not_of("0123456789") != std::string::npos &&
                       !find_test(word) &&
                       std::ranges::none_of(std::array{".toml", ".json", ".csv", ".html"}, is_type);
  if (!find_test(workload) || !is_name) {
    throw InputError(fmt::format("unexpected argument '{}'", word));
  }
  if (!is_address) complain(fmt::format("'{}' is taken as the server's name, and ignored", word));
}

void refuse_if_missing(const TestFlag& flag, const OptionScan::Found& found) {
  if (!flag.is_refused() || flag.is_neutral(found.value.value_or(""))) return;
  throw InputError(
      fmt::format("{}: {} is not modelled; {}", found.name, flag.feature, flag.instead));
}

Program::Runner program_runner() {
#ifdef __x86_64__
  return exec::run_program;
#else
  throw InputError("programs can be run only on x86-64");
#endif
}

std::string help_on_other_flags() {
  constexpr std::size_t kWidth = 96;
  std::string text = "Accepted and ignored, since they cannot change a figure:\n ";
  for (const TestFlag& flag : perftest_flags()) {
    if (flag.apply || flag.is_refused()) continue;
    if (text.size() - text.rfind('\n') + flag.names.size() > kWidth) text += "\n ";
    text += " " + flag.names;
  }
  return text + "\nperftest's other flags are refused, with what to use instead.";
}

}  // namespace

void RequestFlags::declare_workload(Flags& flags) { declare_test(flags, true); }

void RequestFlags::declare_program(Flags& flags) {
  flags.rest("COMMAND", command_, "After '--': the program and its arguments");
  declare_program_keys(flags);
}

void RequestFlags::declare_workload_or_program(Flags& flags) {
  declare_test(flags, false);
  flags.command_after_dashes(command_, [](const std::vector<std::string>& arguments) {
    // A workload may follow the dashes too.
    const auto word = std::ranges::find(arguments, "--") + 1;
    const auto states_nodes = [](const std::string& flag) {
      return flag == "--pair" || flag.starts_with("--nodes");
    };
    return word == arguments.end() || std::any_of(arguments.begin(), word, states_nodes) ||
           !(find_test(*word) || word->ends_with(".toml") ||
             exists(data_folder() / "examples" / (*word + ".toml")));
  });
  declare_program_keys(flags);
}

void RequestFlags::declare_program_keys(Flags& flags) {
  needs_work_ = true;
  flags.group("A program, given as '-- COMMAND'");
  for (const ProgramKey& key : program_keys()) {
    const auto set = [this, &key](const std::string& value) { request_.set(key.key, value); };
    const std::string name = fmt::format("--{}", key.key);
    *key.value == '\0' ? flags.action(
                             name, [set] { set("on"); }, key.help)
                       : flags.read(name, key.value, set, key.help);
  }
}

void RequestFlags::declare_test(Flags& flags, bool is_required) {
  flags.read(
      "WORKLOAD", "", [this](const std::string& word) { request_.workload = workload_named(word); },
      fmt::format("A scenario file, the name of an example, or a test: {}",
                  fmt::join(test_names(), ", ")));
  if (is_required) flags.required();
  flags.read(
      "SERVER", "", [this](const std::string& word) { ignore_server(request_.workload, word); },
      "The address in a pasted command, which is never contacted");
  flags.group("Test flags, as in perftest");
  for (const TestFlag& flag : perftest_flags()) {
    const auto set = [this, &flag](const std::string& value) { request_.set(flag.key, value); };
    if (!flag.apply) {
      flags.foreign({flag.names, !flag.value.empty()},
                    [&flag](const OptionScan::Found& found) { refuse_if_missing(flag, found); });
    } else if (flag.value.empty()) {
      flags.action(flag.names, [set] { set("on"); }, flag.help);
    } else {
      flags.read(flag.names, flag.value, set, flag.help);
    }
  }
  flags.footer(help_on_other_flags());
}

void RequestFlags::declare_parameters(Flags& flags) {
  flags.group("System");
  flags.text("--preset", "NAME|FILE", request_.preset,
             fmt::format("Parameters to start from (default {})", kDefaultPreset));
  flags.texts("--set", "KEY=VALUE", assignments_, "Set a parameter; 'params' lists them");
  flags.texts("--plugin", "FILE", request_.plugins,
              "Your own policies: a C++ file or a shared library; repeats");
}

void RequestFlags::declare_simulation(Flags& flags) {
  flags.group("System");
  const auto into = [this](const char* key) {
    return [this, key](const std::string& value) { request_.set(key, value); };
  };
  flags.read("--slice", "tlm|rtl|lockstep", into("slice"),
             "What runs the doorbell and CQ logic (default tlm, or lockstep with --rtl)");
  declare_rtl(flags);
  flags.read("--seed", "N", into("seed"), "Seed of all randomness (default 1)");
}

void RequestFlags::declare_rtl(Flags& flags) {
  request_.rtl = default_rtl();
  flags.read(
      "--rtl", "PATH", [this](const std::string& path) { request_.set("rtl", path); },
      "Your own slice: a folder or a Verilator -f list (default $PVRDMA_RTL_DIR)");
}

Request RequestFlags::request() const {
  Request request = request_;
  if (needs_work_ && command_.empty() == request.workload.empty()) {
    throw InputError(
        command_.empty()
            ? "there is nothing to run: a WORKLOAD or '-- COMMAND' is required"
            : fmt::format("'{}' and a command after '--' cannot both be run", request.workload));
  }
  if (!command_.empty()) request.program = Program{program_runner(), command_};
  for (const std::string& plugin : request.plugins) load_plugin(plugin);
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
  flags.group("Running");
  flags.quantity("-j,--jobs", limits.parallel, Unit::count, 1, kMostParallel,
                 "Simulations at once (default: one for each processor)");
  flags.quantity("--time-limit", limits.cpu_time, Unit::time, kMillisecond, kEndOfTime,
                 "CPU time after which a simulation is given up");
  flags.quantity("--memory-limit", limits.memory, Unit::size, 1 << 20, std::uint64_t{1} << 50,
                 "Memory above which a simulation is given up");
}

}  // namespace pvrdma::sim
