#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/core/byte_clock.h"
#include "model/core/scope.h"
#include "sim/host/host_params.h"

namespace pvrdma::sim {

/// The two directions of a PCIe link, and how long TLPs occupy them.
class PcieLanes {
 public:
  PcieLanes(const PcieParams& params, const Scope& scope)
      : up(scope, "pcie.upstream"),
        down(scope, "pcie.downstream"),
        latency(params.latency),
        params_(params),
        clock_(params.tlp_rate()) {
    if (!params.uses_flits()) return;
    // The sequence number, LCRC and framing of each TLP give way to the flit's.
    for (std::uint64_t* overhead : {&params_.request_overhead, &params_.completion_overhead})
      *overhead -= std::min<std::uint64_t>(*overhead - 1, 8);
  }

  /// How many TLPs carry these bytes, if none crosses a multiple of `limit`, a power of two.
  static std::uint32_t pieces(std::uint64_t address, std::uint32_t length, std::uint64_t limit) {
    const std::uint64_t last = (address & (limit - 1)) + std::max(length, 1U) - 1;
    return static_cast<std::uint32_t>(last >> std::countr_zero(limit)) + 1;
  }

  std::uint32_t write_tlps(std::uint64_t address, std::uint32_t length,
                           std::uint64_t limit = 4096) const {
    return pieces(address, length, std::min(limit, params_.mps));
  }
  std::uint32_t completion_tlps(std::uint64_t address, std::uint32_t length,
                                std::uint64_t request) const {
    return pieces(address, length, std::min({request, params_.mps, params_.max_completion}));
  }

  Time write_time(std::uint64_t address, std::uint32_t length, std::uint64_t limit = 4096) const {
    return clock_(padded(address, length) +
                  write_tlps(address, length, limit) * params_.request_overhead);
  }
  Time request_time(std::uint32_t requests) const {
    return clock_(requests * params_.request_overhead);
  }
  Time completion_time(std::uint64_t address, std::uint32_t length, std::uint64_t request) const {
    return clock_(padded(address, length) +
                  completion_tlps(address, length, request) * params_.completion_overhead);
  }

  Resource up;
  Resource down;
  Time latency;

 private:
  /// A TLP carries whole, aligned words.
  static std::uint64_t padded(std::uint64_t address, std::uint32_t length) {
    return (address % 4 + length + 3) & ~std::uint64_t{3};
  }

  PcieParams params_;
  ByteClock clock_;
};

inline constexpr std::string_view kTrafficPrefix = "pcie.";
inline constexpr std::string_view kTrafficBytesSuffix = ".bytes";
inline constexpr std::string_view kTrafficTlpsSuffix = ".tlps";

/// The counters "pcie.KIND", "pcie.KIND.bytes" and "pcie.KIND.tlps", which appear with the first
/// transaction.
class TrafficCount {
 public:
  void add(const Scope& scope, std::string_view group, std::string_view kind, std::uint32_t bytes,
           std::uint32_t tlps) {
    if (!counts_) [[unlikely]] {
      counts_.emplace(scope, std::string(kTrafficPrefix).append(group).append(kind));
    }
    ++counts_->transactions;
    counts_->bytes += bytes;
    counts_->tlps += tlps;
  }

 private:
  struct Counts {
    Counts(const Scope& scope, const std::string& name)
        : transactions(scope, name),
          bytes(scope, name + std::string(kTrafficBytesSuffix)),
          tlps(scope, name + std::string(kTrafficTlpsSuffix)) {}
    Count transactions;
    Count bytes;
    Count tlps;
  };

  std::optional<Counts> counts_;
};

}  // namespace pvrdma::sim
