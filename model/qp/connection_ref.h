#pragma once

#include <cstdint>

namespace pvrdma {

struct Connection;

/// How work in flight refers to its QP. It goes null when the QP is reset or destroyed.
struct ConnectionRef {
  Connection* target = nullptr;
  const std::uint32_t* current = nullptr;  ///< The target's epoch.
  std::uint32_t epoch = 0;

  Connection* get() const { return *current == epoch ? target : nullptr; }
};

}  // namespace pvrdma
