#pragma once

#include <cstdint>
#include <functional>

#include "sim/guest/guest_memory.h"

namespace pvrdma::sim::guest {

/// The addresses at which an x86 guest takes MSI-X messages.
inline constexpr std::uint64_t kMessageWindow = 0xFEE00000;
inline constexpr std::uint64_t kMessageWindowSize = 0x100000;

/// A PCI function as a hypervisor sees it. An access has taken effect, or is posted, on return.
class PciFunction {
 public:
  enum class Space : std::uint8_t { config, memory };

  virtual ~PciFunction() = default;
  /// `size` is at most 8. A read that nothing answers gives all ones.
  virtual std::uint64_t read(Space space, std::uint64_t address, unsigned size) = 0;
  virtual void write(Space space, std::uint64_t address, unsigned size, std::uint64_t value) = 0;
  virtual void reset() = 0;

  GuestMemory memory;
  std::function<void(std::uint64_t address, std::uint32_t data)> on_message;
};

}  // namespace pvrdma::sim::guest
