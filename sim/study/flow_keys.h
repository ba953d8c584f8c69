#pragma once

// The keys of a scenario's [[flow]] and [[trace]] tables.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/study/toml_file.h"
#include "sim/workload/scenario.h"

namespace pvrdma::sim {

const std::vector<std::string>& flow_keys();
const std::vector<std::string>& trace_keys();

/// Everything in either kind of table but `src`, `dst` and `file`. Throws InputError.
Flow read_flow(const Entry& table);

/// The ends of "A..B". Without the dots, the text is both.
std::pair<std::string_view, std::string_view> split_range(std::string_view text);

// These take any letter case, and throw InputError.
Verb parse_verb(std::string_view text);
std::uint32_t parse_node(std::string_view text, std::uint32_t nodes);
Transport parse_transport(std::string_view text);

}  // namespace pvrdma::sim
