#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <tlm>
#include <vector>

#include "model/core/payload_pool.h"

namespace pvrdma {

using Payload = tlm::tlm_generic_payload;

/// A pooled payload that can hold its own data.
class Transaction : public Payload {
 public:
  /// With a copy of `bytes` as its data.
  static PayloadRef<Transaction> make(tlm::tlm_command command, std::uint64_t address,
                                      std::span<const std::uint8_t> bytes) {
    PayloadRef<Transaction> made = PayloadPool<Transaction>::take();
    made->prepare(command, address, made->own_copy(bytes));
    return made;
  }

  void prepare(tlm::tlm_command command, std::uint64_t address, std::span<std::uint8_t> data) {
    set_command(command);
    set_address(address);
    set_data_ptr(data.data());
    set_data_length(static_cast<unsigned>(data.size()));
    set_streaming_width(static_cast<unsigned>(data.size()));
    set_dmi_allowed(false);
    set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  }
  std::span<std::uint8_t> own_data(std::size_t size) {
    if (storage_.size() < size) storage_.resize(size);
    return {storage_.data(), size};
  }
  std::span<std::uint8_t> own_copy(std::span<const std::uint8_t> bytes) {
    std::ranges::copy(bytes, own_data(bytes.size()).begin());
    return {storage_.data(), bytes.size()};
  }
  /// Frees any extension that a target attached for one transaction.
  void recycle() { reset(); }

 private:
  std::vector<std::uint8_t> storage_;
};

}  // namespace pvrdma
