#pragma once

// Contexts, protection domains and memory regions. Every verbs object is made by its constructor,
// which blocks and throws DeviceError, and destroyed by its destructor. It must outlive its users.

#include <cstdint>

#include "model/abi/work.h"
#include "sim/host/driver.h"
#include "sim/host/verbs_types.h"

namespace pvrdma::sim {

/// Owns one object in the device.
class DeviceHandle {
 public:
  DeviceHandle(Driver& driver, abi::Command destroy) : driver_(driver), destroy_(destroy) {}
  ~DeviceHandle() { destroy(); }
  DeviceHandle(const DeviceHandle&) = delete;
  DeviceHandle& operator=(const DeviceHandle&) = delete;

  void adopt(std::uint32_t value);
  std::uint32_t value() const { return value_; }
  bool is_live() const { return owned_ && generation_ == driver_.generation(); }
  /// Lets `cpu` finish first, since its doorbells name memory that is about to be freed.
  void destroy(Cpu* cpu = nullptr) noexcept;

 private:
  Driver& driver_;
  abi::Command destroy_;
  std::uint32_t value_ = 0;
  std::uint32_t generation_ = 0;
  bool owned_ = false;
};

enum class Owner : std::uint8_t { user, kernel };

/// A process's doorbell page, or the kernel's.
class Context {
 public:
  explicit Context(Driver& driver, Owner owner = Owner::user);
  ~Context();

  Driver& driver() const { return driver_; }
  bool is_kernel() const { return page_ == 0; }
  std::uint32_t handle() const { return handle_.value(); }
  std::uint64_t uar_address() const { return uar_address_; }
  /// Writes any word to the page, on the driver's core.
  void ring(std::uint32_t offset, std::uint32_t value) const;

 private:
  Driver& driver_;
  std::uint32_t page_;
  std::uint64_t uar_address_;
  DeviceHandle handle_{driver_, abi::Command::destroy_uc};
};

class ProtectionDomain {
 public:
  explicit ProtectionDomain(Context& context);

  Context& context() const { return context_; }
  Driver& driver() const { return context_.driver(); }
  std::uint32_t handle() const { return handle_.value(); }

 private:
  Context& context_;
  DeviceHandle handle_;
};

class MemoryRegion {
 public:
  MemoryRegion(ProtectionDomain& pd, std::uint64_t address, std::uint64_t length,
               std::uint32_t access = kAccessAll)
      : MemoryRegion(pd, address, length, access, address) {}
  /// Requests name its first byte as `start`, which has the same offset in its page.
  MemoryRegion(ProtectionDomain& pd, std::uint64_t address, std::uint64_t length,
               std::uint32_t access, std::uint64_t start);
  MemoryRegion(ProtectionDomain& pd, const Buffer& buffer, std::uint32_t access = kAccessAll)
      : MemoryRegion(pd, buffer.address(), buffer.size(), access) {}
  /// Returns `length`, or throws DeviceError if a region that starts at `address` cannot have it.
  static std::uint64_t checked_length(const Driver& driver, std::uint64_t address,
                                      std::uint64_t length);
  /// For the kernel: all of memory, by bus address.
  static MemoryRegion dma(ProtectionDomain& pd, std::uint32_t access = abi::kAccessLocalWrite) {
    return {pd, {.access_flags = access, .flags = abi::kMrFlagDma}};
  }
  /// For the kernel: unusable until a request made with fast_register().
  static MemoryRegion fast(ProtectionDomain& pd, std::uint32_t max_pages) {
    return {pd, {.flags = abi::kMrFlagFastRegister, .nchunks = max_pages}};
  }

  std::uint32_t handle() const { return handle_.value(); }
  std::uint32_t lkey() const { return lkey_; }
  std::uint32_t rkey() const { return rkey_; }
  std::uint64_t address(std::uint64_t offset = 0) const { return address_ + offset; }
  abi::Sge sge(std::uint64_t offset, std::uint32_t length) const {
    return {address(offset), length, lkey_};
  }
  PageDirectory& directory() { return directory_; }

  /// Points a fast region at memory, gives its keys a new low byte, and returns what to post.
  abi::FastRegOperands fast_register(std::uint64_t address, std::uint32_t length, std::uint8_t tag,
                                     std::uint32_t access = kAccessAll);

 private:
  MemoryRegion(ProtectionDomain& pd, const abi::CmdCreateMr& request);
  void create(ProtectionDomain& pd, abi::CmdCreateMr request);

  HostMemory& memory_;
  std::uint64_t address_ = 0;
  std::uint32_t lkey_ = 0;
  std::uint32_t rkey_ = 0;
  PageDirectory directory_;
  DeviceHandle handle_;
};

}  // namespace pvrdma::sim
