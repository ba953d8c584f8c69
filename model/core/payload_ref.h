#pragma once

#include <utility>

#include "model/core/prefetch.h"

namespace pvrdma {

/// A counted reference to a TLM payload that has a memory manager.
template <typename Payload>
class PayloadRef {
 public:
  PayloadRef() = default;
  explicit PayloadRef(Payload* payload) : payload_(payload) {
    if (payload_ != nullptr) payload_->acquire();
  }
  PayloadRef(const PayloadRef& other) : PayloadRef(other.payload_) {}
  PayloadRef(PayloadRef&& other) noexcept : payload_(std::exchange(other.payload_, nullptr)) {}
  PayloadRef& operator=(PayloadRef other) noexcept {
    std::swap(payload_, other.payload_);
    return *this;
  }
  ~PayloadRef() {
    if (payload_ != nullptr) payload_->release();
  }

  explicit operator bool() const { return payload_ != nullptr; }
  Payload& operator*() const { return *payload_; }
  Payload* operator->() const { return payload_; }

 private:
  Payload* payload_ = nullptr;
};

template <typename Payload>
Footprint footprint_of(const PayloadRef<Payload>& payload) {
  return {&*payload, sizeof(Payload)};
}

}  // namespace pvrdma
