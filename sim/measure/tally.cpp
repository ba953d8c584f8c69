#include "sim/measure/tally.h"

namespace pvrdma::sim {

void Tally::report(Result& result, std::uint64_t planned, bool with_throughput) const {
  result.iterations = std::max(planned, issued);
  result.completed = completed;
  result.failed = failed;
  result.lost = lost;
  result.unfinished = result.iterations - completed - failed - lost;
  result.verified_bytes = verified_bytes;
  result.errors = errors;
  result.errors.try_emplace("RETRY_EXC_ERR", 0);
  latency.report(result);
  slowdown.report(result);
  if (issued == 0) return;

  result.bytes = (issued_bytes + issued / 2) / issued;
  result.start_ns = to_ns(start);
  result.duration_ns = to_ns(duration());
  if (with_throughput && duration() != 0) {
    result.bandwidth_gbps = 8 * static_cast<double>(bytes + carried_bytes) / result.duration_ns;
    result.rate_mpps = 1000 * static_cast<double>(completed + carried) / result.duration_ns;
  }
  load.report(result);
}

}  // namespace pvrdma::sim
