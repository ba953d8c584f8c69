#pragma once

#include <cstdint>

namespace pvrdma::roce {

inline constexpr std::uint32_t kMask24 = 0xFFFFFF;

/// A 24-bit sequence number that wraps: a PSN or an MSN.
class Psn {
 public:
  constexpr Psn() = default;
  explicit constexpr Psn(std::uint32_t value) : value_(value & kMask24) {}

  constexpr std::uint32_t value() const { return value_; }
  constexpr Psn operator+(std::uint32_t count) const { return Psn(value_ + count); }
  constexpr Psn previous() const { return Psn(value_ - 1); }
  /// How far this is after `other`, from -2^23 to 2^23 - 1.
  constexpr std::int32_t operator-(Psn other) const {
    return static_cast<std::int32_t>((value_ - other.value_) << 8) >> 8;
  }
  constexpr bool operator==(const Psn&) const = default;

 private:
  std::uint32_t value_ = 0;
};

/// The packets that a message takes, which is also the PSNs that a READ of it uses.
constexpr std::uint32_t packets_in(std::uint32_t length, std::uint32_t mtu) {
  return length == 0 ? 1 : (length - 1) / mtu + 1;
}

}  // namespace pvrdma::roce
