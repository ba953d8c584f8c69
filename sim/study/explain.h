#pragma once

#include <string>

#include "sim/report/report.h"
#include "sim/study/children.h"
#include "sim/study/request.h"

namespace pvrdma::sim {

struct Question {
  std::string flow;       ///< By default the first.
  std::string metric;     ///< By default bandwidth for a bandwidth test, and otherwise the mean.
  bool of_total = false;  ///< Of all flows together; by default their bandwidth.
};

/// Reruns the request's job with each parameter and window changed in turn, and with other seeds.
/// Throws if the job itself fails.
Explanation explain(const Request& request, const Job& job, const Question& question,
                    const ChildLimits& limits, const ProgressHook& progress);

}  // namespace pvrdma::sim
