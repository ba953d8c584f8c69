#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pvrdma::sim {

/// The cells of one line of a CSV file, unquoted and trimmed. Throws InputError.
std::vector<std::string> split_csv_line(std::string_view line, char delimiter);

}  // namespace pvrdma::sim
