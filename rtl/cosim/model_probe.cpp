#include "rtl/cosim/model_probe.h"

#include <fmt/core.h>

#include <algorithm>

#include "rtl/cosim/rtl_labels.h"

namespace pvrdma::cosim {
namespace {

std::string port_name(Stream stream, std::string_view field) {
  return fmt::format("{}_{}", name_of(stream), field);
}

/// The widest that any build makes the port.
unsigned width_of(std::string_view field) {
  if (field == "dropped" || field == "phase") return 1;
  return field == "data" ? 32 : 24;
}

bool of_doorbell_unit(const Mismatch& mismatch) {
  const auto is = [&mismatch](Stream stream) { return mismatch.stream == name_of(stream); };
  return is(Stream::uar) || is(Stream::setup) || is(Stream::work) || is(Stream::reject);
}

void add_input(std::vector<std::string>& signals, Stream input, std::string_view field) {
  for (const std::string& port :
       {port_name(input, "valid_i"), port_name(input, "ready_o"), port_name(input, field) + "_i"}) {
    signals.push_back("slice.rtl." + port);
  }
}

waves::SignalGroup steps_group(const Mismatch& mismatch) {
  waves::SignalGroup group{"steps", {"slice.rtl.clk_i"}};
  if (!mismatch.cq) {
    add_input(group.signals, Stream::uar, "data");
    add_input(group.signals, Stream::setup, "handle");
    group.signals.insert(group.signals.end(),
                         {"slice.rtl.doorbell_commit_o", "slice.expected.queues_waiting"});
  }
  if (!of_doorbell_unit(mismatch)) {
    add_input(group.signals, Stream::completion, "cq");
    add_input(group.signals, Stream::reply, "consumer");
    group.signals.insert(group.signals.end(),
                         {"slice.rtl.control_valid", "slice.rtl.control_action",
                          "slice.rtl.control_cq", "slice.rtl.cq_commit_o"});
  }
  return group;
}

waves::SignalGroup stream_group(Stream output, bool with_model) {
  waves::SignalGroup group{fmt::format("stream {}", name_of(output)),
                           {"slice.rtl." + port_name(output, "ready_i")}};
  const auto add = [&](std::string_view field) {
    group.signals.push_back(fmt::format("slice.rtl.{}_o", port_name(output, field)));
    if (with_model) group.signals.push_back("slice.expected." + port_name(output, field));
  };
  add("valid");
  std::ranges::for_each(fields_of(output), add);
  return group;
}

waves::SignalGroup cq_group(std::uint64_t handle, bool with_model) {
  waves::SignalGroup group{fmt::format("CQ {}", handle)};
  for (const char* field : {"arm", "producer", "consumer", "refreshing"}) {
    group.signals.push_back(fmt::format("slice.rtl.cq.traced.{}", field));
    if (with_model) group.signals.push_back(fmt::format("slice.cq.{}", field));
  }
  group.signals.emplace_back("slice.rtl.cq.traced.countdown");
  if (with_model) group.signals.emplace_back("slice.cq.delayed");
  return group;
}

}  // namespace

ModelProbe::ModelProbe(const Scope& scope, std::uint64_t traced_cq)
    : component_(scope.name()),
      traced_cq_(traced_cq),
      cq_(scope, traced_cq),
      queues_waiting_(scope.signal("slice.expected.queues_waiting", 24)) {
  for_each_stream(kOutputs, [&](Stream output) {
    const auto add = [&](std::string_view field, unsigned width) {
      const std::string port = port_name(output, field);
      const auto labels = rtl_labels(port + "_o");
      expected_[index_of(output)].push_back(
          scope.signal("slice.expected." + port, labels.empty() ? width : 2, labels));
    };
    add("valid", 1);
    for (const std::string_view field : fields_of(output)) add(field, width_of(field));
  });
}

void ModelProbe::show_all(const Scoreboard& scoreboard, Time at) const {
  cq_.show(scoreboard.cqs(), at);
  queues_waiting_.set(scoreboard.doorbells().waiting(), at);
  for_each_stream(kOutputs, [&](Stream output) {
    const std::vector<Signal>& signals = expected_[index_of(output)];
    const Beat* beat = scoreboard.expected(output);
    signals.front().set(beat != nullptr, at);
    for (std::size_t i = 1; beat != nullptr && i < signals.size(); ++i) {
      signals[i].set(beat->fields[i - 1], at);
    }
  });
}

waves::Lead ModelProbe::lead(const Checker& checker, const Mismatch& mismatch) const {
  const bool with_model = !checker.ports_only();
  waves::Lead lead{component_, {steps_group(mismatch)}, mismatch.cq};
  for_each_stream(kOutputs, [&](Stream output) {
    if (mismatch.stream == name_of(output)) lead.groups.push_back(stream_group(output, with_model));
  });
  if (!of_doorbell_unit(mismatch)) lead.groups.push_back(cq_group(traced_cq_, with_model));
  return lead;
}

}  // namespace pvrdma::cosim
