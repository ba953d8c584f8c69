#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <tlm>
#include <vector>

#include "model/core/payload_ref.h"

namespace pvrdma {

using Payload = tlm::tlm_generic_payload;

/// The memory manager of one kind of payload, which has a recycle() to forget its last use.
template <typename T>
class PayloadPool : public tlm::tlm_mm_interface {
 public:
  static PayloadRef<T> take() {
    // Never destroyed, since a target may hold a payload for longer than its initiator lives.
    static auto* const pool = new PayloadPool;
    if (pool->spare_.empty()) [[unlikely]]
      pool->grow();
    T* payload = pool->spare_.back();
    pool->spare_.pop_back();
    return PayloadRef<T>(payload);
  }

  void free(Payload* payload) override {
    static_cast<T*>(payload)->recycle();
    spare_.push_back(static_cast<T*>(payload));
  }

 private:
  void grow() {
    spare_.push_back(all_.emplace_back(std::make_unique<T>()).get());
    spare_.back()->set_mm(this);
  }

  std::vector<std::unique_ptr<T>> all_;
  std::vector<T*> spare_;
};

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
