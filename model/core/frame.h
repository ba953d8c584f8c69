#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <tlm>
#include <utility>
#include <vector>

#include "model/core/operation.h"
#include "model/core/time.h"

namespace pvrdma {

class Frame;

/// An ignorable extension for observers. Behaviour never reads the operation or the wait.
struct FrameTag : tlm::tlm_extension<FrameTag> {
  OperationId operation;  ///< Set on the last packet of a message.
  Time wait = 0;          ///< Queueing on the way, added to by each hop.
  Frame* frame = nullptr;

  tlm::tlm_extension_base* clone() const override;
  void copy_from(const tlm::tlm_extension_base& other) override;
};

/// A counted reference to a pooled frame.
class FrameRef {
 public:
  FrameRef() = default;
  explicit FrameRef(Frame* frame);
  FrameRef(const FrameRef& other) : FrameRef(other.frame_) {}
  FrameRef(FrameRef&& other) noexcept : frame_(std::exchange(other.frame_, nullptr)) {}
  FrameRef& operator=(FrameRef other) noexcept {
    std::swap(frame_, other.frame_);
    return *this;
  }
  ~FrameRef();

  explicit operator bool() const { return frame_ != nullptr; }
  Frame& operator*() const { return *frame_; }
  Frame* operator->() const { return frame_; }

 private:
  Frame* frame_ = nullptr;
};

/// An Ethernet frame, from destination address to the last byte before the FCS, as a TLM write to
/// address zero. Once sent it is shared, so whoever would change its bytes copies it first.
class Frame : public tlm::tlm_generic_payload {
 public:
  /// The bytes are whatever the frame last held.
  static FrameRef allocate(std::size_t size);
  static FrameRef copy_of(std::span<const std::uint8_t> bytes);
  /// The frame that a transaction is, or a copy of one from another model.
  static FrameRef adopt(tlm::tlm_generic_payload& payload);

  std::span<std::uint8_t> bytes() { return {get_data_ptr(), get_data_length()}; }
  std::size_t size() const { return get_data_length(); }
  FrameTag& tag() { return *tag_; }

 private:
  friend class FramePool;
  Frame();

  std::vector<std::uint8_t> storage_;
  FrameTag* tag_;  // Owned by the base class, like any extension.
};

inline FrameRef::FrameRef(Frame* frame) : frame_(frame) {
  if (frame_ != nullptr) frame_->acquire();
}

inline FrameRef::~FrameRef() {
  if (frame_ != nullptr) frame_->release();
}

}  // namespace pvrdma
