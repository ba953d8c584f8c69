#pragma once

#include <span>
#include <string_view>

namespace pvrdma::cosim {

/// The names of the values of an RTL signal, named from the top module; empty for a plain number.
std::span<const std::string_view> rtl_labels(std::string_view signal);

}  // namespace pvrdma::cosim
