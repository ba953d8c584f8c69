#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <tlm>
#include <vector>

#include "model/core/congestion_control.h"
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

/// What a congestion control sends with a request and gets back with its ACK. RoCE has no fields
/// for it, so it travels beside the frame's bytes, and captures lack it.
struct Telemetry {
  static constexpr std::uint32_t kBytesOfRecords = 42;

  bool is_echo = false;
  bool has_records = false;
  std::uint32_t marks = 0;
  Time sent_at = 0;
  Time received_at = 0;
  Time echoed_at = 0;
  std::vector<HopRecord> hops;
};

using FrameRef = PayloadRef<Frame>;

/// An Ethernet frame, from destination address to the last byte before the FCS, as a TLM write to
/// address zero. Once sent it is shared, so whoever would change its bytes copies it first.
/// The bytes follow the object in memory.
class alignas(kCacheLine) Frame final : public tlm::tlm_generic_payload {
 public:
  /// The bytes are whatever the frame last held.
  static FrameRef allocate(std::size_t size);
  /// For a run without payload: it has only its headers, and stands for `absent` bytes more.
  static FrameRef hollow(std::size_t headers, std::size_t absent);
  static FrameRef copy_of(std::span<const std::uint8_t> bytes);
  /// The frame that a transaction is or carries, or a copy of one from another model.
  static FrameRef adopt(tlm::tlm_generic_payload& payload);

  /// The size of what a transaction is or carries.
  static std::size_t size_of(const tlm::tlm_generic_payload& payload);

  std::span<std::uint8_t> bytes() { return {get_data_ptr(), get_data_length()}; }
  std::size_t size() const { return get_data_length() + absent_; }
  bool is_hollow() const { return absent_ != 0; }
  /// Of a hollow frame: its ICRC would not match.
  bool is_damaged() const { return is_damaged_; }
  void mark_damaged() { is_damaged_ = true; }
  /// Its bytes and what it stands for, without tag or telemetry.
  FrameRef copy();
  FrameTag& tag() { return tag_; }
  /// Null if it has none.
  Telemetry* telemetry() const { return has_telemetry_ ? telemetry_.get() : nullptr; }
  Telemetry& add_telemetry(const Telemetry& telemetry);
  /// What that adds to its time on a wire.
  std::uint32_t extra_bytes() const {
    return has_telemetry_ && telemetry_->has_records ? Telemetry::kBytesOfRecords : 0;
  }

 private:
  friend class FramePool;
  explicit Frame(std::size_t size_class);

  std::uint32_t size_class_;
  std::uint16_t absent_ = 0;
  bool is_damaged_ = false;
  bool has_telemetry_ = false;
  EmbeddedTag<FrameTag> tag_;
  std::unique_ptr<Telemetry> telemetry_;  ///< Kept for the frame's next use.
};

/// As far as its headers, which is all that a switch reads.
inline Footprint footprint_of(const FrameRef& frame) {
  return {&*frame, sizeof(Frame) + kCacheLine};
}
inline Footprint footprint_with_bytes(const FrameRef& frame) {
  return {&*frame, sizeof(Frame) + kCacheLine + frame->get_data_length()};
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
