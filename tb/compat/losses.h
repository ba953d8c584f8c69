#pragma once

// What a released output has and today's lacks. Today's may add anything, and figures may differ,
// since a corrected result is no break.

#include <string>
#include <vector>

namespace pvrdma::sim {

/// Keys that are gone or hold another type, and settings of the workload that have changed.
std::vector<std::string> json_losses(const std::string& released, const std::string& today);

/// Columns that are gone, and rows that no row of today's matches in what it describes.
std::vector<std::string> csv_losses(const std::string& released, const std::string& today);

}  // namespace pvrdma::sim
