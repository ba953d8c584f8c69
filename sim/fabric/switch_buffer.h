#pragma once

#include <cstdint>

#include "sim/fabric/fabric_params.h"

namespace pvrdma::sim {

/// Decides what a switch takes in and when it pauses: by a fixed size for each port, or by dynamic
/// thresholds on a shared pool.
class SwitchBuffer {
 public:
  /// What one port and priority holds: of an ingress port with PFC, and else of an egress port.
  struct Account {
    std::uint64_t bytes = 0;
    std::uint64_t in_headroom = 0;
  };
  struct Limits {
    std::uint64_t headroom = 0;
    double alpha = 0;
  };

  explicit SwitchBuffer(const SwitchParams& params) : params_(params) {}

  /// `further_hops` lie between the port and its sender, which settles its frames `lookahead`
  /// early.
  static Limits limits_of(const LinkParams& link, const SwitchParams& params,
                          std::uint64_t further_hops, Time lookahead);
  void add_port(const Limits& limits) { set_aside_ += params_.reserve + limits.headroom; }
  /// The reserves and the headroom of one priority.
  std::uint64_t set_aside() const { return set_aside_; }

  /// False if the frame must be dropped.
  bool admit(Account& account, const Limits& limits, unsigned priority, std::uint32_t bytes);
  void release(Account& account, std::uint32_t bytes);
  bool must_pause(const Account& account, const Limits& limits) const;
  bool may_resume(const Account& account, const Limits& limits) const {
    return may_resume(account, limits, used_);
  }
  /// The same, if `used` bytes of the pool were taken.
  bool may_resume(const Account& account, const Limits& limits, std::uint64_t used) const;
  std::uint64_t in_pool(const Account& account) const;

 private:
  bool is_shared() const { return params_.shared_buffer != 0; }
  std::uint64_t free_with(std::uint64_t used) const;
  std::uint64_t threshold(const Limits& limits, std::uint64_t used) const;

  const SwitchParams& params_;
  std::uint64_t set_aside_ = 0;
  std::uint64_t used_ = 0;
  std::uint8_t priorities_ = 0;  ///< Those that have ever queued, as if only they were configured.
};

}  // namespace pvrdma::sim
