#include "sim/study/trace_clock.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <ctime>

#include "model/core/input_error.h"
#include "model/core/quantity.h"

namespace pvrdma::sim {
namespace {

using Instant = TraceClock::Instant;

constexpr Time kLongestTrace = kEndOfTime / 2;

struct Timestamp {
  Instant at = 0;
  std::string_view form;
};

constexpr std::string_view kNumberForm = "a number";

/// Removes the digits at the start of the text, and returns them.
std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

/// A number with its unit, to the picosecond: no floating type holds all the digits of a Unix time.
Instant exact_time(const std::string& text) {
  std::string_view rest = text;
  std::string digits(take_digits(rest));
  int exponent = 0;
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    const std::string_view decimals = take_digits(rest);
    digits += decimals;
    exponent = -static_cast<int>(decimals.size());
  }
  const bool scientific = rest.starts_with('e') || rest.starts_with('E');
  if (scientific) {
    rest.remove_prefix(rest.substr(1).starts_with('+') ? 2 : 1);
    std::int16_t power = 0;
    rest.remove_prefix(std::from_chars(rest.begin(), rest.end(), power).ptr - rest.begin());
    exponent += power;
  }
  const Time unit = parse_quantity("1 " + std::string(rest), Unit::time);
  exponent += static_cast<int>(std::lround(std::log10(static_cast<double>(unit))));

  constexpr int kMillisecondExponent = 9;
  constexpr int kMostDigits = 30;
  const int length = static_cast<int>(digits.size()) + exponent;
  if (length > kMostDigits) throw InputError(fmt::format("'{}' is too large", text));
  if (scientific && exponent > kMillisecondExponent) {
    throw InputError(fmt::format(
        "'{}' has lost its last digits, as in a spreadsheet; save the times in full", text));
  }
  digits.resize(std::max(length, 0), '0');
  Instant time = 0;
  for (const char digit : digits) time = 10 * time + (digit - '0');
  return time;
}

Timestamp read_number(const std::string& text) {
  long double value = 0;
  const char* unit = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
  // Only a good number with a good unit can be past the end of a run.
  try {
    if (value * parse_quantity(std::string("1 ") + unit, Unit::time) <= kLongestTrace) value = 0;
  } catch (const InputError&) {
    value = 0;  // Refused below, in the cell's own words.
  }
  return {std::isnormal(value) ? exact_time(text) : parse_quantity(text, Unit::time), kNumberForm};
}

/// ISO 8601 and its everyday variants, with the year first; or the time of day alone.
Timestamp read_calendar_time(const std::string& text) {
  const auto unreadable = [&text] {
    return InputError(fmt::format(
        "'{}' is not a time such as 2024-01-31 23:59:59.123456, with the year first", text));
  };
  std::tm fields{};
  const char* end = nullptr;
  for (const char* format : {"%Y-%m-%dT%T", "%Y-%m-%d %T", "%Y/%m/%d %T", "%T"}) {
    fields = {.tm_mday = 1, .tm_year = 70};
    end = strptime(text.c_str(), format, &fields);
    if (end != nullptr) break;
  }
  const std::chrono::year_month_day date(std::chrono::year(1900 + fields.tm_year),
                                         std::chrono::month(fields.tm_mon + 1),
                                         std::chrono::day(fields.tm_mday));
  // A year of two digits could as well be the day.
  if (end == nullptr || !date.ok() || fields.tm_year < 0) throw unreadable();

  const bool has_date = text.find_first_of("-/") < text.find(':');
  Timestamp stamp{Instant{timegm(&fields)} * kSecond, has_date ? "a date" : "a time of day"};
  std::string_view rest = end;
  if (rest.starts_with('.') || rest.starts_with(',')) {
    rest.remove_prefix(1);
    stamp.at += parse_quantity(fmt::format("0.{}s", take_digits(rest)), Unit::time);
  }
  if (rest.empty()) return stamp;

  const std::string zone(trimmed(rest) == "UTC" ? "Z" : trimmed(rest));
  end = strptime(zone.c_str(), "%z", &fields);
  if (end == nullptr || *end != '\0') throw unreadable();
  return {stamp.at - Instant{fields.tm_gmtoff} * kSecond,
          has_date ? "a date with a time zone" : "a time of day with a time zone"};
}

}  // namespace

bool is_calendar_time(std::string_view text) {
  return text.find_first_of(":/") != std::string_view::npos || std::ranges::count(text, '-') > 1;
}

Time TraceClock::advance_to(const std::string& text) {
  const Timestamp stamp = is_calendar_time(text) ? read_calendar_time(text) : read_number(text);
  if (!origin_) {
    form_ = stamp.form;
    origin_ = form_ != kNumberForm || stamp.at > kLongestTrace ? stamp.at : 0;
    latest_ = stamp.at;
  }
  if (stamp.form != form_) {
    throw InputError(fmt::format("'{}' is {}, but the first row has {}", text, stamp.form, form_));
  }
  if (stamp.at < latest_) {
    throw InputError(
        fmt::format("{} is before the row above's {}; sort the rows by time", text, latest_text_));
  }
  if (stamp.at - *origin_ > kLongestTrace) {
    throw InputError(fmt::format("'{}' is more than 50 days after the start of the trace", text));
  }
  latest_ = stamp.at;
  latest_text_ = text;
  return static_cast<Time>(stamp.at - *origin_);
}

}  // namespace pvrdma::sim
