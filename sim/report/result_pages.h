#pragma once

#include <string>

#include "sim/report/report.h"

namespace pvrdma::sim {

std::string to_html(const Report& report);
std::string to_html(const SweepReport& sweep);
std::string to_html(const Explanation& explanation);

}  // namespace pvrdma::sim
