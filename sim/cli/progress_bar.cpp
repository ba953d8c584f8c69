#include "sim/cli/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>

#include "sim/report/table.h"

namespace pvrdma::sim {
namespace {

constexpr std::chrono::milliseconds kFirstDraw(400);
constexpr std::chrono::milliseconds kRedraw(100);
constexpr int kProgressWidth = 30;
constexpr const char* kEraseLine = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar()
    : next_draw_(isatty(STDERR_FILENO) != 0 ? start_ + kFirstDraw : Clock::time_point::max()) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs(kEraseLine, stderr);
}

void ProgressBar::show(double fraction, std::string_view note) {
  const Clock::time_point now = Clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + kRedraw;
  drawn_ = true;
  fraction = std::clamp(fraction, 0.0, 1.0);
  const std::string filled(static_cast<std::size_t>(fraction * kProgressWidth), '#');
  const auto elapsed = std::chrono::duration_cast<std::chrono::seconds>(now - start_);
  const std::string line =
      fmt::format("{}[{:<{}}] {:3.0f}%  {}  {} s", kEraseLine, filled, kProgressWidth,
                  std::floor(100 * fraction), printable(note), elapsed.count());
  std::fputs(line.c_str(), stderr);
}

void ProgressBar::show(std::size_t done, std::size_t total) {
  show(static_cast<double>(done) / static_cast<double>(total),
       fmt::format("{} of {}", done, total));
}

ProgressHook ProgressBar::hook() {
  return [this](double fraction, std::string_view note) { show(fraction, note); };
}

}  // namespace pvrdma::sim
