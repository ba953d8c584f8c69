#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

namespace pvrdma::abi {

template <typename T>
  requires std::is_trivially_copyable_v<T>
std::span<const std::uint8_t> bytes_of(const T& value) {
  return {reinterpret_cast<const std::uint8_t*>(&value), sizeof value};
}

/// Reads a structure from the start of `bytes`. What they do not cover keeps its default.
template <typename T>
  requires std::is_trivially_copyable_v<T>
T load(std::span<const std::uint8_t> bytes) {
  T value{};
  if (bytes.size() >= sizeof value) {
    std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
  } else {
    std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(&value));
  }
  return value;
}

}  // namespace pvrdma::abi
