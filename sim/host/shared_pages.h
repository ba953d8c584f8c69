#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "model/abi/bytes.h"

namespace pvrdma::sim {

inline constexpr std::uint32_t kHostPageSize = 4096;

/// A few pages of constant bytes, which any page of host memory that equals one can point to
/// instead of holding a copy. They must outlive that memory.
class SharedPages {
 public:
  explicit SharedPages(std::span<const std::uint8_t> bytes) : bytes_(bytes) {
    for (std::size_t offset = 0; offset < bytes.size(); offset += kHostPageSize) {
      first_words_.push_back(abi::load<std::uint64_t>(bytes.subspan(offset)));
    }
  }

  /// They repeat, so any index will do.
  const std::uint8_t* page(std::size_t index) const {
    return &bytes_[index % first_words_.size() * kHostPageSize];
  }
  /// The page that is exactly these bytes, or null.
  const std::uint8_t* find(std::span<const std::uint8_t> bytes) const {
    if (bytes.size() != kHostPageSize) return nullptr;
    const auto word = std::ranges::find(first_words_, abi::load<std::uint64_t>(bytes));
    if (word == first_words_.end()) return nullptr;
    const std::uint8_t* candidate = &bytes_[(word - first_words_.begin()) * kHostPageSize];
    return std::memcmp(candidate, bytes.data(), bytes.size()) == 0 ? candidate : nullptr;
  }

 private:
  std::span<const std::uint8_t> bytes_;
  std::vector<std::uint64_t> first_words_;
};

}  // namespace pvrdma::sim
