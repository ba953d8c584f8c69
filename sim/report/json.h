#pragma once

#include <string>
#include <string_view>

#include "sim/report/report.h"
#include "sim/report/table.h"

namespace pvrdma::sim {

std::string to_json(const Report& report);
std::string to_json(const Explanation& explanation);
/// The rows as objects, in an array called `name`.
std::string to_json(const Table& table, const std::string& name);

/// The part of a sweep's JSON that its point number `index` makes, with the start or the end of the
/// document if that is the first or the last.
void write_json(const SweepReport& sweep, std::size_t index, const SweepReport::Point& point,
                const TextSink& sink);

/// Reads what to_json() wrote. Throws std::exception on anything else.
Report report_from_json(std::string_view text);

/// A JSON string, quotes included, that is also safe inside an HTML script element.
std::string json_string(std::string_view text);

}  // namespace pvrdma::sim
