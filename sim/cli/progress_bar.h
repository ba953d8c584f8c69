#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>

#include "sim/study/progress_hook.h"

namespace pvrdma::sim {

/// One line that is redrawn on standard error, if that is a terminal and the work takes a while.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  /// Erases the line.
  ~ProgressBar();

  void show(double fraction, std::string_view note);
  void show(std::size_t done, std::size_t total);
  /// Calls show(). It must not outlive the bar.
  ProgressHook hook();

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_;
  bool drawn_ = false;
};

}  // namespace pvrdma::sim
