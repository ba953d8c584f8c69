#pragma once

// Each takes any bytes, and throws std::logic_error if the code under test breaks a rule.

#include <cstddef>
#include <cstdint>
#include <span>

namespace pvrdma::fuzz {

/// Sets an adapter up, then reads `input` as a list of register accesses, commands, WQEs, frames
/// and changes to memory, most of them small edits of valid ones. Returns the CQEs written.
std::uint64_t drive_device(std::span<const std::uint8_t> input);

/// Decodes `input` as a frame, as it is and with its lengths and checksums made right. Returns
/// whether either decoded.
bool drive_decoder(std::span<const std::uint8_t> input);

}  // namespace pvrdma::fuzz
