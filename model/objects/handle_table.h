#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace pvrdma {

/// Objects by handle. An object stays where it is until erased. Freed handles are used again
/// first, which keeps the table, and the slice's, as short as they can be.
template <typename T>
class HandleTable {
 public:
  /// add() hands out `first` to `limit` - 1; lower handles are for add_at().
  HandleTable(std::uint32_t first, std::uint64_t limit)
      : first_(first), limit_(static_cast<std::uint32_t>(limit)), slots_(first) {}

  std::uint32_t limit() const { return limit_; }
  bool full() const { return freed_.empty() && slots_.size() >= limit_; }
  T* find(std::uint32_t handle) const {
    return handle < slots_.size() ? slots_[handle].get() : nullptr;
  }

  /// The table must not be full.
  T& add() {
    if (freed_.empty()) {
      slots_.emplace_back();
      return add_at(static_cast<std::uint32_t>(slots_.size() - 1));
    }
    const std::uint32_t handle = freed_.back();
    freed_.pop_back();
    return add_at(handle);
  }
  T& add_at(std::uint32_t handle) {
    slots_[handle] = std::make_unique<T>();
    slots_[handle]->handle = handle;
    return *slots_[handle];
  }
  void erase(std::uint32_t handle) {
    slots_[handle].reset();
    if (handle >= first_) freed_.push_back(handle);
  }

  /// The objects that pass a test, in order of handle.
  template <typename Test>
  std::vector<T*> select(Test test) const {
    std::vector<T*> found;
    for (const std::unique_ptr<T>& slot : slots_) {
      if (slot && test(*slot)) found.push_back(slot.get());
    }
    return found;
  }

 private:
  std::uint32_t first_;
  std::uint32_t limit_;
  std::vector<std::unique_ptr<T>> slots_;
  std::vector<std::uint32_t> freed_;
};

}  // namespace pvrdma
