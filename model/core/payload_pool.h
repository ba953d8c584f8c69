#pragma once

#include <memory>
#include <tlm>
#include <vector>

#include "model/core/payload_ref.h"

namespace pvrdma {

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

  void free(tlm::tlm_generic_payload* payload) override {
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

}  // namespace pvrdma
