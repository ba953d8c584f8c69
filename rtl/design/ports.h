#pragma once

#include <string_view>

namespace pvrdma::cosim {

/// Throws InputError if the model that Verilator declared in `header` lacks a port that the harness
/// needs, or has an input that nothing would drive.
void check_ports(std::string_view header);

}  // namespace pvrdma::cosim
