#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/core/time.h"

namespace pvrdma::sim {

/// How a request chooses its QP and its place in the working set.
enum class Access : std::uint8_t { sequential, uniform, zipf };

/// As users spell them, in the order of Access.
const std::vector<std::string>& access_names();

/// The settings that tests and flows have in common, and that perftest lacks or has fixed.
struct LoadShape {
  std::uint64_t threads = 1;
  std::uint64_t window = 0;  ///< Most requests in flight for a thread; zero for no limit.
  Access access = Access::sequential;
  double zipf_exponent = 0.99;
  std::uint64_t working_set = 0;  ///< Bytes, at both ends.
  std::uint64_t page_size = 4096;
  Time host_cost = 0;  ///< What the program does for each request, beside posting and polling.
  std::uint64_t retry_count = 7;
  std::uint64_t rnr_retry = 7;
  std::uint64_t min_rnr_timer = 12;
  std::uint64_t priority = 0;
  std::uint64_t tclass = 0;      ///< perftest's way to state a priority.
  std::uint64_t weight = 0;      ///< Zero is not stated, and counts as one.
  std::uint64_t rate_limit = 0;  ///< Of each QP, in bits a second on the wire; zero for none.

  bool operator==(const LoadShape&) const = default;
  std::uint8_t traffic_class() const { return static_cast<std::uint8_t>(tclass | priority << 5); }
  /// Whether a QP may get no further request, so that each list must end in a completion.
  bool may_leave_qps() const { return access != Access::sequential || window != 0; }
};

}  // namespace pvrdma::sim
