#pragma once

#include <algorithm>
#include <cstdint>
#include <tlm>

#include "model/abi/bytes.h"
#include "model/core/payload_data.h"

namespace pvrdma {

/// Fills a read, of any length and alignment, from 32-bit registers. Returns its length.
template <typename ReadRegister>
unsigned read_registers(const tlm::tlm_generic_payload& payload, ReadRegister read_register) {
  auto offset = static_cast<std::uint32_t>(payload.get_address());
  for (std::span<std::uint8_t> rest = data_of(payload); !rest.empty();) {
    const std::uint32_t value = read_register(offset / 4 * 4);
    const std::size_t size = std::min<std::size_t>(4 - offset % 4, rest.size());
    std::ranges::copy(abi::bytes_of(value).subspan(offset % 4, size), rest.begin());
    rest = rest.subspan(size);
    offset += static_cast<std::uint32_t>(size);
  }
  return payload.get_data_length();
}

}  // namespace pvrdma
