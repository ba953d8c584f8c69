#pragma once

#include <functional>
#include <string_view>

namespace pvrdma::sim {

/// Is told, often, how far some long work has come, from 0 to 1, with a few words on what it is at.
using ProgressHook = std::function<void(double fraction, std::string_view note)>;

}  // namespace pvrdma::sim
