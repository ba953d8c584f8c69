#pragma once

#include <optional>
#include <string>

#include "sim/measure/result.h"
#include "sim/workload/channel.h"

namespace pvrdma::sim {

/// What holds a result's throughput back, judged from that one run. `flow_prefix` comes before the
/// keys of a flow, and is empty for a test. Nothing if only the offered load does.
std::optional<Limit> limit_of(const Result& result, const Channel& channel,
                              const SystemParams& params, const std::string& flow_prefix);
/// The same for transfers or a collective, which have no window of their own to be held by.
std::optional<Limit> limit_of_many(const Result& result, const Channel& channel,
                                   const SystemParams& params, const std::string& flow_prefix);

}  // namespace pvrdma::sim
