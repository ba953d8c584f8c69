#pragma once

// The keys of a scenario's [[flow]], [[trace]] and [[collective]] tables.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/study/toml_file.h"
#include "sim/workload/scenario.h"

namespace pvrdma::sim {

/// Those of a kind of table, such as "flow".
const std::vector<std::string>& keys_of(const std::string& kind);

/// Turns the name of a file that a scenario uses into its path.
using Locate = std::function<std::string(const std::string&)>;

// These throw InputError.
/// Everything in a [[flow]] or [[trace]] but its nodes, `load`, `file` and `format`.
Flow read_flow(const Entry& table, const Locate& locate);
/// Everything but `ranks`.
Collective read_collective(const Entry& table);

/// The ends of "A..B". Without the dots, the text is both.
std::pair<std::string_view, std::string_view> split_range(std::string_view text);

// These take any letter case, and throw InputError.
Verb parse_verb(std::string_view text);
std::uint32_t parse_node(std::string_view text, std::uint32_t nodes);
Transport parse_transport(std::string_view text);

}  // namespace pvrdma::sim
