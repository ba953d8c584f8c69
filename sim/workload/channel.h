#pragma once

// A test or a flow with every default filled in.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/measure/result.h"
#include "sim/measure/slowdown_record.h"
#include "sim/system/system_params.h"
#include "sim/workload/scenario.h"

namespace pvrdma::sim {

inline constexpr std::uint64_t kMaxRequests = 1'000'000'000;
inline constexpr Time kMaxDuration = 86400 * kSecond;
inline constexpr std::uint64_t kDefaultQpTimeout = 14;
inline constexpr std::uint64_t kAtomicSize = 8;
/// Room in a send queue for RPCs that have been answered, and whose ACK is late.
inline constexpr std::uint32_t kSpareForRpcs = 16;

/// The QPs and buffers that carry one kind of request from one node to another.
struct Channel {
  std::string name;
  std::uint32_t src = 0;
  std::uint32_t dst = 1;
  Verb verb = Verb::write;
  std::optional<RpcReply> rpc;
  Transport transport = Transport::rc;
  std::vector<SizeRange> sizes;
  std::uint64_t qps = 1;
  std::uint64_t depth = 1;
  std::uint64_t rx_depth = 1;
  std::uint64_t post_list = 1;
  std::uint64_t signal_every = 1;
  std::uint64_t outstanding = 0;  ///< READs and atomics on a QP.
  std::uint64_t inline_size = 0;
  std::uint64_t mtu = 0;
  std::uint64_t qp_timeout = kDefaultQpTimeout;
  LoadShape shape;
  bool events = false;
  /// A QP's turn lasts until its queue is full, as in perftest. Otherwise it is one post list.
  bool fills_qps = false;
  bool is_one_of_many = false;      ///< So its buffers must cost nothing for each page.
  const IdleCurve* idle = nullptr;  ///< Null if its result has no slowdowns.

  std::uint64_t min_size() const;
  std::uint64_t max_size() const;
  std::uint64_t qps_of(std::uint32_t thread) const {
    return (qps - thread + shape.threads - 1) / shape.threads;
  }
  bool is_datagram() const { return transport == Transport::ud; }
  bool is_atomic() const { return verb == Verb::fetch_add || verb == Verb::compare_swap; }
  /// Whether its data comes back to the requester.
  bool fetches() const { return verb == Verb::read || is_atomic(); }
  Channel reversed() const;
  /// The way back of an RPC.
  Channel of_replies() const;
  std::string op_name() const { return rpc ? "rpc" : verb_names()[static_cast<std::size_t>(verb)]; }
  /// The payload that a request of this size moves, both ways.
  std::uint64_t bytes_moved(std::uint64_t size) const { return size + (rpc ? rpc->size : 0); }

  /// Sets the MTU and `outstanding` to the most that both ends allow.
  void take_device_defaults(const SystemParams& params);
  /// What a latency test inlines unless it is told otherwise.
  std::uint64_t default_inline(const SystemParams& params) const;
  /// Throws InputError if it cannot be built.
  void check(const SystemParams& params) const;
  /// Starts a result with its name, ends and settings.
  Result blank_result(const std::string& test) const;
};

/// Throws InputError if the devices have too few QPs, CQs or regions for all of these at once.
void check_capacity(std::span<const Channel> channels, const SystemParams& params);
/// Throws InputError, naming `what`, if the value is out of range.
void check_range(const char* what, std::uint64_t value, std::uint64_t min, std::uint64_t max,
                 const char* limit = nullptr);

/// How long a task goes on: through the warm-up, then to the count or the duration.
struct Round {
  std::uint64_t warmup = 0;
  std::uint64_t count = kMaxRequests;
  Time duration = kNever;
  Time delay = 0;

  /// Throws InputError if it is empty or beyond the limits.
  void check() const;
  /// How many will be measured, or zero if time decides.
  std::uint64_t planned() const { return duration == kNever ? count : 0; }
};

}  // namespace pvrdma::sim
