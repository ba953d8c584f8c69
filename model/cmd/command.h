#pragma once

#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/abi/bytes.h"
#include "model/abi/commands.h"
#include "model/cmd/registers.h"
#include "model/core/scope.h"
#include "model/objects/object_tables.h"
#include "model/qp/qp_engine.h"

namespace pvrdma {

/// What commands work on.
struct Device {
  DeviceParams params;
  DesignOptions options;
  std::uint64_t port_rate;  ///< In bit/s.
  Scope scope;
  abi::Mac& mac;
  ObjectTables& objects;
  QpEngine& engine;
  std::uint64_t first_uar_frame = 0;
  std::uint64_t regions_created = 0;
};

/// One command in execution. A handler checks everything first, and changes the device only if
/// all is well, so a failed command changes nothing.
class Command {
 public:
  using Continuation = std::function<void(std::vector<std::uint64_t> pages)>;

  Command() = default;
  explicit Command(std::span<const std::uint8_t> slot) : request_(slot.begin(), slot.end()) {}

  template <typename Request>
  Request request() const {
    return abi::load<Request>(request_);
  }
  /// The processor fills in the header.
  template <typename Response>
  void respond(const Response& response) {
    const std::span<const std::uint8_t> bytes = abi::bytes_of(response);
    response_.assign(bytes.begin(), bytes.end());
  }
  /// Unless a check has failed: reads a ring's page list, and then goes on.
  void with_pages(std::uint64_t directory, std::uint32_t count, Continuation then);

  // Checks keep the first failure, and return whether all so far have passed.
  template <typename... Values>
  bool require(bool condition, fmt::format_string<Values...> format, Values&&... values) {
    if (!condition)
      fail(DeviceError::invalid, fmt::format(format, std::forward<Values>(values)...));
    return ok();
  }
  /// `parameter` is the one that sets `max`, if any does.
  bool in_range(std::string_view field, std::uint64_t value, std::uint64_t min, std::uint64_t max,
                std::string_view parameter = {}) {
    const bool within = value >= min && value <= max;
    if (parameter.empty())
      return require(within, "{} is {}; it must be {} to {}", field, value, min, max);
    return require(within, "{} is {}; it must be {} to {} ({})", field, value, min, max, parameter);
  }
  bool ring_size(std::string_view field, std::uint64_t value, std::uint64_t max,
                 std::string_view parameter) {
    return require(std::has_single_bit(value) && value <= max,
                   "{} is {}; it must be a power of two up to {} ({})", field, value, max,
                   parameter);
  }
  bool page_address(std::string_view field, std::uint64_t address) {
    return require(is_page_address(address), "{} is {:#x}; it must be a nonzero multiple of 4096",
                   field, address);
  }
  /// `pages` must hold that many entries.
  bool fits(std::string_view field, std::uint64_t pages, std::uint64_t entries,
            std::uint64_t stride) {
    const std::uint64_t needed = (entries * stride + abi::kPageSize - 1) / abi::kPageSize;
    return require(pages >= needed, "{} leaves {} pages for {} entries of {} bytes, which need {}",
                   field, pages, entries, stride, needed);
  }
  template <typename T>
  T* find(const HandleTable<T>& table, std::string_view field, std::uint32_t handle) {
    T* object = table.find(handle);
    require(object != nullptr, "{} is {}; it must name a live object, below {}", field, handle,
            table.limit());
    return object;
  }
  template <typename T>
  bool has_room(const HandleTable<T>& table, std::string_view limit, std::uint64_t value) {
    if (table.full())
      fail(DeviceError::no_resources, fmt::format("the limit {} of {} is reached", limit, value));
    return ok();
  }
  void fail(DeviceError error, std::string reason);

  bool ok() const { return error_ == DeviceError::none; }
  DeviceError error() const { return error_; }
  const std::string& reason() const { return reason_; }

 private:
  friend class CommandProcessor;

  std::vector<std::uint8_t> request_;
  std::vector<std::uint8_t> response_ = std::vector<std::uint8_t>(sizeof(abi::RespHeader));
  DeviceError error_ = DeviceError::none;
  std::string reason_;
  std::uint64_t directory_ = 0;
  std::uint32_t page_count_ = 0;
  Continuation continuation_;
};

/// The ring whose entries start at `first_page` of a page list, whose first page is the header.
HostRing make_ring(std::span<const std::uint64_t> pages, std::uint32_t first_page,
                   std::uint32_t indices_offset, std::uint32_t entries, std::uint32_t stride);

}  // namespace pvrdma
