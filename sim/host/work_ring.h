#pragma once

#include <cstdint>
#include <span>

#include "model/abi/ring.h"
#include "model/abi/work.h"
#include "sim/host/memory.h"

namespace pvrdma::sim {

/// The producer's side of a ring of WQEs.
class WorkRing {
 public:
  struct Shape {
    std::uint32_t entries = 0;
    std::uint32_t max_sge = 0;
    std::uint32_t stride = 0;
    bool has_consumer_index = true;

    std::uint64_t pages() const {
      return (std::uint64_t{entries} * stride + kHostPageSize - 1) / kHostPageSize;
    }
  };

  /// `indices` is the address of its abi::Ring, and `slots` that of its first entry.
  WorkRing(HostMemory& memory, const Shape& shape, std::uint64_t indices, std::uint64_t slots)
      : memory_(memory), shape_(shape), indices_(indices), slots_(slots) {}

  bool has_room(std::size_t count) {
    if (geometry().occupancy(posted_, consumer_) + count <= shape_.entries) return true;
    if (shape_.has_consumer_index) consumer_ = memory_.load<abi::Ring>(indices_).cons_head;
    return geometry().occupancy(posted_, consumer_) + count <= shape_.entries;
  }
  /// Where CQEs stand in for the consumer index: this many WQEs are done with, or one more.
  void note_consumed(std::uint32_t count) { consumer_ = geometry().index(count); }
  void note_one_consumed() { note_consumed(consumer_ + 1); }
  /// Takes the next slot, and returns its address.
  std::uint64_t claim() {
    return slots_ + std::uint64_t{geometry().slot(posted_++)} * shape_.stride;
  }
  void write_sges(std::uint64_t address, std::span<const abi::Sge> sges) {
    memory_.write(address, {reinterpret_cast<const std::uint8_t*>(sges.data()), sges.size_bytes()});
  }
  void reset() {
    posted_ = consumer_ = 0;
    memory_.store(indices_, abi::Ring{});
  }

  HostMemory& memory() const { return memory_; }
  const Shape& shape() const { return shape_; }
  std::uint32_t posted() const { return posted_; }
  std::uint32_t producer() const { return geometry().index(posted_); }
  std::uint64_t producer_address() const { return indices_; }

 private:
  abi::RingGeometry geometry() const { return {shape_.entries}; }

  HostMemory& memory_;
  Shape shape_;
  std::uint64_t indices_;
  std::uint64_t slots_;
  std::uint32_t posted_ = 0;
  std::uint32_t consumer_ = 0;  ///< As last read.
};

}  // namespace pvrdma::sim
