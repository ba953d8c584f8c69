#pragma once

#include <cstdint>

namespace pvrdma::roce {

/// The UDP source port of a QP's packets, which is all that tells switches one QP from another.
constexpr std::uint16_t source_port_of(std::uint32_t qpn) {
  constexpr std::uint16_t kDynamicPorts = 0xC000;
  return static_cast<std::uint16_t>(kDynamicPorts | (qpn ^ qpn >> 14));
}

}  // namespace pvrdma::roce
