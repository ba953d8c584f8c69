#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "model/objects/objects.h"

namespace pvrdma {

/// The base of one part's state for a QP handle. It stays in place when the QP is destroyed, so
/// work in flight can always ask whether it is still wanted.
struct QpContext {
  QueuePair* qp = nullptr;
  std::uint32_t epoch = 0;  ///< Changes when the QP is reset or destroyed.

  std::uint32_t handle() const { return qp->handle; }
};

/// How work in flight refers to its QP. It goes null when the QP is reset or destroyed.
template <typename Context>
class QpRef {
 public:
  QpRef() = default;
  explicit QpRef(Context& context) : context_(&context), epoch_(context.epoch) {}

  Context* get() const { return context_->epoch == epoch_ ? context_ : nullptr; }

 private:
  Context* context_ = nullptr;
  std::uint32_t epoch_ = 0;
};

/// Objects by handle, which never move.
template <typename T>
class SlotTable {
 public:
  /// The slot must have been made.
  T& operator[](std::uint32_t handle) const { return *slots_[handle]; }
  /// Makes the slot from `arguments` if it is new.
  template <typename... Arguments>
  T& make(std::uint32_t handle, Arguments&... arguments) {
    if (handle >= slots_.size()) slots_.resize(handle + 1);
    if (!slots_[handle]) slots_[handle] = std::make_unique<T>(arguments...);
    return *slots_[handle];
  }
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const auto& slot : slots_) {
      if (slot) visit(*slot);
    }
  }

 private:
  std::vector<std::unique_ptr<T>> slots_;
};

}  // namespace pvrdma
