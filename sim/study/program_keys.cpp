#include "sim/study/program_keys.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "posix/subprocess.h"
#include "sim/study/scenario_file.h"
#include "sim/study/topology_file.h"
#include "sim/system/system_params.h"

namespace pvrdma::sim {
namespace {

double parse_cpu_scale(const std::string& text) {
  constexpr double kLargest = 1000;
  double scale = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), scale);
  if (end != text.data() + text.size() || !(scale >= 0 && scale <= kLargest))
    throw InputError(fmt::format("'{}' is not a number from 0 to {}", text, kLargest));
  return scale;
}

Time parse_limit(const std::string& text) {
  const Time limit = parse_quantity(text, Unit::time);
  if (limit == 0) throw InputError("it must be more than zero");
  return limit;
}

/// A sweep's results hold for these files as they are now.
void add_executables(const std::vector<std::string>& command, std::vector<std::string>& files) {
  if (const auto path = posix::find_program(command.front())) files.push_back(*path);
  for (const std::string& word : command) {
    std::error_code no_file;
    if (std::filesystem::is_regular_file(word, no_file) && access(word.c_str(), X_OK) == 0)
      files.push_back(word);
  }
}

}  // namespace

const std::vector<ProgramKey>& program_keys() {
  static const std::vector<ProgramKey> kKeys{
      {"nodes", "N", "How many nodes mpiexec, mpirun and ssh can reach (default 2)"},
      {"pair", "", "A server on node 0 and, once it listens, a client on node 1"},
      {"topology", "FILE", "The fabric and its hosts, in HPCC's format"},
      {"cpu-scale", "X", "Charge X times the measured CPU time; the run will not repeat"},
      {"every-poll", "", "Skip no empty poll, for a program that counts them; slow"},
      {"compute-limit", "TIME", "CPU time with no call after which a thread hangs (default 60s)"},
      {"timeout", "TIME", "Wall time after which everything is stopped"},
  };
  return kKeys;
}

const ProgramKey* find_program_key(const std::string& key) {
  const auto found = std::ranges::find(program_keys(), key, &ProgramKey::key);
  return found != program_keys().end() ? &*found : nullptr;
}

void read_program(Program& program, const std::vector<Setting>& stated,
                  std::vector<Setting>& settings, std::vector<std::string>& files) {
  std::optional<std::uint64_t> nodes;
  for (const auto& [key, value] : stated) {
    if (!is_workload_key(key)) continue;
    if (find_program_key(key) == nullptr) {
      throw InputError(fmt::format(
          "'{}' is no parameter, and does not apply to a program, whose own flags follow '--'",
          key));
    }
    try {
      if (key == "nodes") nodes = parse_quantity(value, Unit::count);
      if (key == "pair") program.pair = parse_switch(value);
      if (key == "cpu-scale") program.cpu_scale = parse_cpu_scale(value);
      if (key == "every-poll") program.every_poll = parse_switch(value);
      if (key == "compute-limit") program.compute_limit = parse_limit(value);
      if (key == "timeout") program.timeout = parse_limit(value);
      if (key != "topology") continue;
      TopologyFile graph = read_topology(files.emplace_back(value));
      program.topology = std::move(graph.topology);
      std::ranges::move(graph.settings, std::back_inserter(settings));
    } catch (const InputError& error) {
      throw InputError(fmt::format("--{}: {}", key, error.what()));
    }
  }
  const std::uint64_t hosts = program.topology ? program.topology->nodes.size() : program.nodes;
  if (program.topology && nodes.value_or(hosts) != hosts)
    throw InputError(fmt::format("--nodes: the topology has {} hosts, not {}", hosts, *nodes));
  check_range("the number of nodes", nodes.value_or(hosts), program.pair ? 2 : 1,
              Program::kMostNodes);
  program.nodes = static_cast<std::uint32_t>(nodes.value_or(hosts));

  // More than two cannot share a cable.
  if (program.nodes > 2 && SystemParams::from(settings, program.nodes).switches.hops == 0)
    settings.push_back({"switch.hops", "1"});

  add_executables(program.command, files);
}

void drop_provider_options(Program& program, std::vector<Setting>& settings) {
  const auto values = SystemParams::from(settings, program.nodes, program.topology).echo();
  for (const std::string option :
       {"option.cqe_valid_bit", "option.recv_in_cqe", "option.no_consumer_index"}) {
    const std::size_t before = settings.size();
    for (const auto& [key, value] : values) {
      if (key.ends_with(option) && value == "on") settings.push_back({key, "off"});
    }
    if (settings.size() == before) continue;
    program.warnings.push_back(
        option + " changes the rings that the program's provider reads, so this run is without it");
  }
}

std::string describe_computing(const Program& program) {
  if (program.cpu_scale == 0) return "computing takes no simulated time";
  return fmt::format("computing takes {} times its measured CPU time, so the run will not repeat",
                     program.cpu_scale);
}

}  // namespace pvrdma::sim
