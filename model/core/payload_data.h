#pragma once

#include <cstdint>
#include <span>
#include <tlm>

namespace pvrdma {

inline std::span<std::uint8_t> data_of(const tlm::tlm_generic_payload& payload) {
  return {payload.get_data_ptr(), payload.get_data_length()};
}

}  // namespace pvrdma
