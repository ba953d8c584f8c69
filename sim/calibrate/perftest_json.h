#pragma once

#include <string>
#include <vector>

namespace pvrdma::sim {

/// The lines that --out_json would have written, for JSON whose keys another program has sorted or
/// that it has gathered in a list. None if the text is not such JSON.
std::vector<std::string> in_perftests_order(const std::string& text);

}  // namespace pvrdma::sim
