#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/core/byte_clock.h"
#include "model/core/prefetch.h"
#include "model/core/scope.h"
#include "sim/host/host_params.h"

namespace pvrdma::sim {

/// The two directions of a PCIe link, and how long TLPs occupy them.
class alignas(kCacheLine) PcieLanes {
 public:
  PcieLanes(const PcieParams& params, const Scope& scope)
      : up(scope, "pcie.upstream"),
        down(scope, "pcie.downstream"),
        latency(params.latency),
        clock_(params.tlp_rate()),
        largest_write_(static_cast<std::uint16_t>(params.mps)),
        largest_completion_(
            static_cast<std::uint16_t>(std::min(params.mps, params.max_completion))),
        request_overhead_(overhead_of(params.request_overhead, params)),
        completion_overhead_(overhead_of(params.completion_overhead, params)) {}

  /// How many TLPs carry these bytes, if none crosses a multiple of `limit`, a power of two.
  static std::uint32_t pieces(std::uint64_t address, std::uint32_t length, std::uint64_t limit) {
    const std::uint64_t last = (address & (limit - 1)) + std::max(length, 1U) - 1;
    return static_cast<std::uint32_t>(last >> std::countr_zero(limit)) + 1;
  }

  std::uint32_t write_tlps(std::uint64_t address, std::uint32_t length,
                           std::uint64_t limit = 4096) const {
    return pieces(address, length, std::min<std::uint64_t>(limit, largest_write_));
  }
  std::uint32_t completion_tlps(std::uint64_t address, std::uint32_t length,
                                std::uint64_t request) const {
    return pieces(address, length, std::min<std::uint64_t>(request, largest_completion_));
  }

  Time write_time(std::uint64_t address, std::uint32_t length, std::uint64_t limit = 4096) const {
    return clock_(padded(address, length) +
                  std::uint64_t{write_tlps(address, length, limit)} * request_overhead_);
  }
  Time request_time(std::uint32_t requests) const {
    return clock_(std::uint64_t{requests} * request_overhead_);
  }
  Time completion_time(std::uint64_t address, std::uint32_t length, std::uint64_t request) const {
    return clock_(padded(address, length) +
                  std::uint64_t{completion_tlps(address, length, request)} * completion_overhead_);
  }

  Resource up;
  Resource down;
  Time latency;

 private:
  /// A TLP carries whole, aligned words.
  static std::uint64_t padded(std::uint64_t address, std::uint32_t length) {
    return (address % 4 + length + 3) & ~std::uint64_t{3};
  }

  /// In a flit, the sequence number, LCRC and framing of each TLP give way to the flit's.
  static std::uint32_t overhead_of(std::uint64_t stated, const PcieParams& params) {
    const std::uint64_t spared = params.uses_flits() ? std::min<std::uint64_t>(stated - 1, 8) : 0;
    return static_cast<std::uint32_t>(stated - spared);
  }

  ByteClock clock_;
  std::uint16_t largest_write_;
  std::uint16_t largest_completion_;
  std::uint32_t request_overhead_;
  std::uint32_t completion_overhead_;
};

inline constexpr std::string_view kTrafficPrefix = "pcie.";
inline constexpr std::string_view kTrafficBytesSuffix = ".bytes";
inline constexpr std::string_view kTrafficTlpsSuffix = ".tlps";

/// The counters "pcie.KIND", "pcie.KIND.bytes" and "pcie.KIND.tlps", which appear with the first
/// transaction.
class alignas(kCacheLine) TrafficCount {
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
