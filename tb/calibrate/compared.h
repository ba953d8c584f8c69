#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include "tb/cli/csv_cells.h"
#include "tb/cli/program.h"

namespace pvrdma::sim {

using CsvRecord = std::map<std::string, std::string>;

inline const std::string kPublished = "\"$SOURCE/docs/accuracy/measurements.csv\"";

/// What a command prints with --csv.
inline std::vector<CsvRecord> records_from(const std::string& arguments) {
  const Finished finished = sim(arguments + " --csv -");
  EXPECT_THAT(finished, Succeeds());
  std::istringstream lines(finished.out);
  std::string line;
  std::getline(lines, line);
  const std::vector<std::string> header = csv_cells(line);
  std::vector<CsvRecord> records;
  while (std::getline(lines, line)) {
    const std::vector<std::string> cells = csv_cells(line);
    records.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i) records.back()[header.at(i)] = cells[i];
  }
  return records;
}

inline double figure_from(const std::string& arguments, const std::string& column) {
  return std::stod(records_from(arguments).at(0).at(column));
}

/// The errors in percent of those of calibrate's points of one test whose size is wanted.
class Errors {
 public:
  Errors(const std::vector<CsvRecord>& points, const std::string& test,
         const std::function<bool(std::uint64_t)>& wanted = {}) {
    for (const CsvRecord& point : points) {
      if (point.at("test") != test || (wanted && !wanted(std::stoull(point.at("bytes"))))) continue;
      errors_.push_back(std::abs(std::stod(point.at("error_percent"))));
    }
  }

  std::size_t count() const { return errors_.size(); }
  /// Neither is a number if there are no such points.
  double worst() const { return errors_.empty() ? NAN : std::ranges::max(errors_); }
  double mean() const {
    return std::accumulate(errors_.begin(), errors_.end(), 0.0) / static_cast<double>(count());
  }

 private:
  std::vector<double> errors_;
};

}  // namespace pvrdma::sim
