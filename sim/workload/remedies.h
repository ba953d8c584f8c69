#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>

#include "sim/workload/channel.h"

namespace pvrdma::sim {

/// Settings that lift a limit, as KEY=VALUE. Each is empty if there is none in range.
class Remedies {
 public:
  /// `flow_prefix` is as limit_of() takes it.
  Remedies(const Channel& channel, const SystemParams& params, std::string flow_prefix)
      : channel_(channel), params_(params), flow_prefix_(std::move(flow_prefix)) {}

  /// Of a resource, by the names that a result gives it and its component.
  std::string for_resource(const std::string& name, const std::string& component) const;
  std::string doubled(const std::string& key, std::uint32_t node) const {
    return scaled(key, node, 2);
  }

  /// Whether a component is a port between switches. A topology file has no setting for one.
  static bool is_trunk(const std::string& component) {
    return component.find(".to_") != std::string::npos;
  }

  std::string no_drops() const;
  std::string fewer_faults() const;
  std::string more_receives() const;
  std::string more_reads() const;
  std::string shorter_atomics() const;
  std::string cheaper_qp(std::uint32_t node) const;
  std::string higher_rate_limit() const;
  std::string bolder_control(std::uint32_t node) const;
  std::string wider_window() const;
  std::string deeper_queues() const;
  std::string shorter_round_trip() const;

 private:
  struct Cost {
    const char* key = "";
    double weight = 0;
  };

  std::string scaled(const std::string& key, std::uint32_t node, double factor) const;
  /// Halves the heaviest.
  std::string halved(std::initializer_list<Cost> costs, std::uint32_t node) const;
  std::string faster_core(std::uint32_t node) const;
  std::string faster_trunks() const;
  std::string wider_pcie(std::uint32_t node) const;
  std::string workload(const char* key, std::uint64_t value) const;

  const Channel& channel_;
  const SystemParams& params_;
  std::string flow_prefix_;
};

}  // namespace pvrdma::sim
