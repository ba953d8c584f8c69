#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pvrdma {

/// What a whole number measures. Each is kept in its base unit: 1, ps, bytes, bit/s, Hz.
enum class Unit : std::uint8_t { count, time, size, bit_rate, frequency };

std::string_view name_of(Unit unit);

// These read what people type, such as "1.5 µs", "4KiB" or "100Gb/s", and throw InputError.
std::uint64_t parse_quantity(std::string_view text, Unit unit);
/// "1%" or "0.01".
double parse_fraction(std::string_view text);
/// "on" or "off"; also true, false, yes, no, 1 and 0.
bool parse_switch(std::string_view text);

// These give the shortest text that reads back as the same value.
std::string format_quantity(std::uint64_t value, Unit unit);
std::string format_fraction(double fraction);

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);

}  // namespace pvrdma
