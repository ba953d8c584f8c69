#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/core/time.h"

namespace pvrdma::sim {

/// Whether the text is meant as a date or a time of day, rather than as a number.
bool is_calendar_time(std::string_view text);

/// Turns the times of a trace's rows into times from the start of the run. Dates, times of day and
/// numbers too large for a run, such as Unix times, count from the first row.
class TraceClock {
 public:
  /// Picoseconds since 1970 need 71 bits.
  __extension__ using Instant = __int128;

  /// Throws InputError, also if the time goes back.
  Time advance_to(const std::string& text);

 private:
  std::optional<Instant> origin_;
  std::string_view form_;  ///< How the first row wrote its time, which all must.
  Instant latest_ = 0;
  std::string latest_text_;
};

}  // namespace pvrdma::sim
