#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace pvrdma {

/// A queue on a ring that grows to its peak and then allocates no more. Empty, it holds no memory.
template <typename T>
class Fifo {
 public:
  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }

  T& operator[](std::size_t index) { return slots_[(head_ + index) & mask_]; }
  const T& operator[](std::size_t index) const { return slots_[(head_ + index) & mask_]; }
  T& front() { return (*this)[0]; }
  const T& front() const { return (*this)[0]; }
  T& back() { return (*this)[size_ - 1]; }

  /// Appends a slot as its last user left it, so that the buffers it owns are used again.
  T& recycle_back() {
    if (slots_.empty() || size_ > mask_) grow();
    ++size_;
    return back();
  }
  void push(T item) { recycle_back() = std::move(item); }

  /// Drops the first item without destroying it; pop() is for items that hold references.
  void drop_front() {
    head_ = (head_ + 1) & mask_;
    --size_;
  }
  T pop() {
    T item = std::move(front());
    drop_front();
    return item;
  }
  void clear() { *this = Fifo(); }

 private:
  void grow() {
    std::vector<T> larger(std::max<std::size_t>(1, 2 * slots_.size()));
    for (std::size_t i = 0; i < size_; ++i) larger[i] = std::move((*this)[i]);
    slots_ = std::move(larger);
    mask_ = slots_.size() - 1;
    head_ = 0;
  }

  std::vector<T> slots_;
  std::size_t mask_ = 0;
  std::size_t head_ = 0;
  std::size_t size_ = 0;
};

}  // namespace pvrdma
