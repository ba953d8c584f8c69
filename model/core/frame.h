#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <tlm>

#include "model/core/embedded_tag.h"
#include "model/core/operation.h"
#include "model/core/payload_ref.h"
#include "model/core/prefetch.h"
#include "model/core/time.h"

namespace pvrdma {

class Frame;

/// An ignorable extension for observers. Behaviour never reads it.
struct FrameTag : tlm::tlm_extension<FrameTag> {
  OperationId operation;     ///< Set on the last packet of a message.
  std::uint32_t sender = 0;  ///< The node.
  Time wait = 0;             ///< Queueing that no milestone has reported yet; each hop adds to it.
  Time arrived = kNever;     ///< Of its last bit, which may be before the receiver has room for it.

  tlm::tlm_extension_base* clone() const override { return new FrameTag(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const FrameTag&>(other);
  }
};

using FrameRef = PayloadRef<Frame>;

/// An Ethernet frame, from destination address to the last byte before the FCS, as a TLM write to
/// address zero. Once sent it is shared, so whoever would change its bytes copies it first.
/// The bytes follow the object in memory.
class alignas(kCacheLine) Frame final : public tlm::tlm_generic_payload {
 public:
  /// The bytes are whatever the frame last held.
  static FrameRef allocate(std::size_t size);
  static FrameRef copy_of(std::span<const std::uint8_t> bytes);
  /// The frame that a transaction is or carries, or a copy of one from another model.
  static FrameRef adopt(tlm::tlm_generic_payload& payload);

  std::span<std::uint8_t> bytes() { return {get_data_ptr(), get_data_length()}; }
  std::size_t size() const { return get_data_length(); }
  FrameTag& tag() { return tag_; }

 private:
  friend class FramePool;
  explicit Frame(std::size_t size_class);

  std::size_t size_class_;
  EmbeddedTag<FrameTag> tag_;
};

inline Footprint footprint_of(const FrameRef& frame) {
  return {&*frame, sizeof(Frame) + kCacheLine + frame->size()};
}

/// A transaction of its own for a frame's next hop, which may begin before the last one has ended.
class FrameHop final : public tlm::tlm_generic_payload {
 public:
  static PayloadRef<FrameHop> of(const FrameRef& frame);

  const FrameRef& frame() const { return frame_; }
  void recycle();

 private:
  FrameRef frame_;
};

}  // namespace pvrdma
