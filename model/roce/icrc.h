#pragma once

#include <cstdint>
#include <span>

#include "model/roce/packet.h"

namespace pvrdma::roce {

/// The invariant CRC of the bytes from the network header to the end of the pad, which must
/// include a whole BTH.
std::uint32_t icrc(Encapsulation encapsulation, std::span<const std::uint8_t> covered);

}  // namespace pvrdma::roce
