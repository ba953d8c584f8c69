#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <utility>

namespace pvrdma {

/// A queue on a ring that grows to its peak and then allocates no more. Empty, it holds no memory.
template <typename T>
class Fifo {
 public:
  Fifo() = default;
  Fifo(Fifo&& other) noexcept { *this = std::move(other); }
  Fifo& operator=(Fifo&& other) noexcept {
    slots_ = std::move(other.slots_);
    mask_ = std::exchange(other.mask_, ~0U);
    head_ = std::exchange(other.head_, 0);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }

  T& operator[](std::size_t index) { return slots_[(head_ + index) & mask_]; }
  const T& operator[](std::size_t index) const { return slots_[(head_ + index) & mask_]; }
  T& front() { return (*this)[0]; }
  const T& front() const { return (*this)[0]; }
  T& back() { return (*this)[size_ - 1]; }

  /// Appends a slot as its last user left it, so that the buffers it owns are used again.
  T& recycle_back() {
    if (size_ == mask_ + 1) [[unlikely]]
      grow();
    ++size_;
    return back();
  }
  void push(T item) { recycle_back() = std::move(item); }

  /// Drops the first item without destroying it; pop() is for items that hold references.
  void drop_front() {
    // A queue that often runs empty so stays in its first cache line.
    head_ = --size_ == 0 ? 0 : (head_ + 1) & mask_;
  }
  T pop() {
    T item = std::move(front());
    drop_front();
    return item;
  }
  void clear() { *this = Fifo(); }

 private:
  using Slots = T[];  // NOLINT(*-avoid-c-arrays)

  void grow() {
    const std::uint32_t capacity = std::max(1U, 2 * size_);
    if (capacity <= size_) throw std::length_error("a queue has outgrown 2^31 items");
    auto larger = std::make_unique<Slots>(capacity);
    for (std::size_t i = 0; i < size_; ++i) larger[i] = std::move((*this)[i]);
    slots_ = std::move(larger);
    mask_ = capacity - 1;
    head_ = 0;
  }

  // Half the size of a vector and three size_t, in objects that are meant to fit a few cache lines.
  std::unique_ptr<Slots> slots_;
  std::uint32_t mask_ = ~0U;
  std::uint32_t head_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace pvrdma
