#include "model/core/quantity.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <span>
#include <vector>

#include "model/core/input_error.h"
#include "model/core/time.h"

namespace pvrdma {
namespace {

struct Suffix {
  Unit unit;
  std::string_view text;
  std::uint64_t scale;
  bool printed = false;
};

constexpr std::uint64_t kKilo = 1000;
constexpr std::uint64_t kMega = kKilo * kKilo;
constexpr std::uint64_t kGiga = kMega * kKilo;
constexpr std::uint64_t kTera = kGiga * kKilo;

// The printed suffixes of a unit rise in scale. As in perftest, a bare K, M or G of bytes is
// binary.
constexpr auto kSuffixes = std::to_array<Suffix>({
    {Unit::count, "", 1, true},
    {Unit::time, "ps", 1, true},
    {Unit::time, "ns", kNanosecond, true},
    {Unit::time, "us", kMicrosecond, true},
    {Unit::time, "ms", kMillisecond, true},
    {Unit::time, "s", kSecond, true},
    {Unit::time, "\u00b5s", kMicrosecond},
    {Unit::time, "\u03bcs", kMicrosecond},
    {Unit::size, "B", 1, true},
    {Unit::size, "KiB", 1ULL << 10, true},
    {Unit::size, "MiB", 1ULL << 20, true},
    {Unit::size, "GiB", 1ULL << 30, true},
    {Unit::size, "", 1},
    {Unit::size, "bytes", 1},
    {Unit::size, "K", 1ULL << 10},
    {Unit::size, "M", 1ULL << 20},
    {Unit::size, "G", 1ULL << 30},
    {Unit::bit_rate, "bps", 1, true},
    {Unit::bit_rate, "kbps", kKilo, true},
    {Unit::bit_rate, "Mbps", kMega, true},
    {Unit::bit_rate, "Gbps", kGiga, true},
    {Unit::bit_rate, "Tbps", kTera},
    {Unit::bit_rate, "Mb/s", kMega},
    {Unit::bit_rate, "Gb/s", kGiga},
    {Unit::bit_rate, "Mbit/s", kMega},
    {Unit::bit_rate, "Gbit/s", kGiga},
    {Unit::frequency, "Hz", 1, true},
    {Unit::frequency, "kHz", kKilo, true},
    {Unit::frequency, "MHz", kMega, true},
    {Unit::frequency, "GHz", kGiga, true},
});

struct Number {
  long double value;
  std::string_view suffix;
};

Number split_number(std::string_view text) {
  const std::string_view body = trimmed(text);
  long double value = 0;
  const auto [end, error] = std::from_chars(body.data(), body.data() + body.size(), value);
  if (error != std::errc() || !std::isfinite(value)) {
    throw InputError(fmt::format("'{}' is not a number", text));
  }
  if (value < 0) throw InputError(fmt::format("'{}' is negative", text));
  const std::string_view suffix = trimmed(body.substr(static_cast<std::size_t>(end - body.data())));
  if (suffix.starts_with(',')) {
    throw InputError(fmt::format(
        "'{}' has a comma, which could mean decimals or thousands; use a point or none", text));
  }
  return {value, suffix};
}

std::uint64_t scale_of(std::string_view text, std::string_view suffix, Unit unit) {
  const std::string lower = lower_case(suffix);
  if (unit == Unit::size && (lower == "kb" || lower == "mb" || lower == "gb")) {
    throw InputError(fmt::format("'{}' could be decimal or binary; write {}iB or a number of bytes",
                                 text, static_cast<char>(std::toupper(lower.front()))));
  }
  if (unit == Unit::bit_rate && (suffix.ends_with("B/s") || suffix.ends_with("Bps"))) {
    throw InputError(fmt::format("'{}' reads as bytes per second; give bits, as in 100Gbps", text));
  }
  std::vector<std::string_view> known;
  for (const Suffix& candidate : kSuffixes) {
    if (candidate.unit != unit) continue;
    if (lower_case(candidate.text) == lower) return candidate.scale;
    if (candidate.printed) known.push_back(candidate.text);
  }
  if (unit == Unit::count) throw InputError(fmt::format("'{}' is not a whole number", text));
  throw InputError(
      fmt::format("'{}' needs a unit of {}: {}", text, name_of(unit), fmt::join(known, ", ")));
}

}  // namespace

std::string_view name_of(Unit unit) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"count", "time", "size", "bit rate", "frequency"});
  return kNames[static_cast<std::size_t>(unit)];
}

std::uint64_t parse_quantity(std::string_view text, Unit unit) {
  const Number number = split_number(text);
  if (number.value == 0 && number.suffix.empty()) return 0;
  const long double exact = number.value * scale_of(text, number.suffix, unit);
  if (exact >= 0x1p63L) throw InputError(fmt::format("'{}' is too large", text));
  const long double whole = std::round(exact);
  if ((unit == Unit::count || unit == Unit::size) && std::abs(exact - whole) > 1e-6L) {
    throw InputError(
        fmt::format("'{}' is not a whole number{}", text, unit == Unit::size ? " of bytes" : ""));
  }
  return static_cast<std::uint64_t>(whole);
}

double parse_fraction(std::string_view text) {
  const Number number = split_number(text);
  if (number.suffix == "%") return static_cast<double>(number.value / 100);
  if (number.suffix.empty()) return static_cast<double>(number.value);
  throw InputError(fmt::format("'{}' is not a fraction such as 1% or 0.01", text));
}

bool parse_switch(std::string_view text) {
  const std::string word = lower_case(trimmed(text));
  if (word == "on" || word == "true" || word == "yes" || word == "1") return true;
  if (word == "off" || word == "false" || word == "no" || word == "0") return false;
  throw InputError(fmt::format("'{}' is neither on nor off", text));
}

std::string format_quantity(std::uint64_t value, Unit unit) {
  if (value == 0 && unit == Unit::time) return "0ns";
  std::string best;
  for (const Suffix& suffix : kSuffixes) {
    if (suffix.unit != unit || !suffix.printed) continue;
    if (!best.empty() && value < suffix.scale) break;
    if (value % suffix.scale == 0) {
      best = fmt::format("{}{}", value / suffix.scale, suffix.text);
    } else if (unit != Unit::size && value % (suffix.scale / kKilo) == 0) {
      std::string decimals = fmt::format("{:03}", value % suffix.scale / (suffix.scale / kKilo));
      decimals.erase(decimals.find_last_not_of('0') + 1);
      best = fmt::format("{}.{}{}", value / suffix.scale, decimals, suffix.text);
    }
  }
  return best;
}

std::string format_fraction(double fraction) { return fmt::format("{:.12g}%", fraction * 100); }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return lower;
}

std::string_view trimmed(std::string_view text) {
  // Spreadsheets and web pages put no-break spaces before units.
  constexpr auto kSpaces =
      std::to_array<std::string_view>({" ", "\t", "\r", "\n", "\u00a0", "\u202f"});
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

}  // namespace pvrdma
