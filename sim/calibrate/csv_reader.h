#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "sim/calibrate/measured_run.h"

namespace pvrdma::sim {

/// Reads tables with a row for each figure: test, bytes, metric, value, unit and a few optional
/// columns. Its methods throw InputError.
class CsvReader {
 public:
  /// Takes only the rows of these systems. With none, the files must hold only one.
  explicit CsvReader(std::vector<std::string> systems) : wanted_(std::move(systems)) {}

  /// False if the file has no such table.
  bool read(const std::string& path, MeasuredRuns& into);
  /// Call after the last file.
  void check_systems() const;

 private:
  std::vector<std::string> wanted_;
  std::set<std::string> seen_;
};

}  // namespace pvrdma::sim
