#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "sim/cli/outputs.h"
#include "sim/report/spooled_table.h"
#include "sim/report/sweep_page.h"

namespace pvrdma::sim {

/// All that a sweep writes and prints, made from one point at a time. Its files are replaced
/// together or not at all. Throws std::runtime_error.
class SweepOutputs {
 public:
  SweepOutputs(const SweepReport& sweep, const std::filesystem::path& folder,
               std::vector<const ReportFiles*> files);

  /// Takes the points in order.
  void add(const SweepReport::Point& point);
  /// A pipe or a device that fails is reported, and spares the files.
  void commit(Outputs& outputs);
  /// The table, `last_line`, and the points' warnings and failures.
  void print(Outputs& outputs, const std::string& last_line) const;
  bool any_point_failed() const { return any_point_failed_; }

 private:
  /// Writes to every file of one format.
  TextSink sink(OutputFile* ReportFiles::* format) const;
  void note_complaints(const SweepReport::Point& point);

  const SweepReport& sweep_;
  std::vector<const ReportFiles*> files_;
  SweepPage page_;
  SpooledTable summary_;
  SpooledTable complaints_;
  std::size_t points_ = 0;
  bool any_point_failed_ = false;
};

}  // namespace pvrdma::sim
