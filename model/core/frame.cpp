#include "model/core/frame.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <new>
#include <typeinfo>
#include <vector>

#include "model/core/payload_data.h"
#include "model/core/payload_pool.h"

namespace pvrdma {

/// Keeps frames by size, so that a queue of ACKs does not hold an MTU for each.
class FramePool : public tlm::tlm_mm_interface {
 public:
  static FramePool& get() {
    // Never destroyed, so a frame may be released at any time.
    static auto* const pool = new FramePool;
    return *pool;
  }

  Frame* take(std::size_t size) {
    const std::size_t size_class =
        std::bit_width((std::max(size, kHeadroom + 1) - kHeadroom - 1) | (kCacheLine - 1));
    std::vector<Frame*>& spare = spare_[size_class];
    if (spare.empty()) spare.push_back(make(size_class));
    Frame* frame = spare.back();
    spare.pop_back();
    frame->set_data_ptr(reinterpret_cast<std::uint8_t*>(frame) + sizeof(Frame) + kPadding);
    frame->set_data_length(static_cast<unsigned>(size));
    frame->set_streaming_width(static_cast<unsigned>(size));
    frame->set_address(0);
    frame->set_dmi_allowed(false);
    frame->set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    frame->tag() = FrameTag();
    frame->absent_ = 0;
    frame->is_damaged_ = frame->has_telemetry_ = false;
    return frame;
  }

  void free(tlm::tlm_generic_payload* payload) override {
    auto* frame = static_cast<Frame*>(payload);
    frame->reset();  // Frees any extension that a target attached for one transaction.
    spare_[frame->size_class_].push_back(frame);
  }

 private:
  /// A frame of size class N holds this much and 2^N bytes, so an MTU fits with its headers.
  static constexpr std::size_t kHeadroom = 118;
  /// Copies and CRCs are quicker if the payload behind Ethernet, IPv4, UDP and BTH starts a line.
  static constexpr std::size_t kPadding = kCacheLine - 54;

  Frame* make(std::size_t size_class) {
    const std::size_t size = sizeof(Frame) + kPadding + kHeadroom + (std::size_t{1} << size_class);
    void* memory = ::operator new(size, std::align_val_t{alignof(Frame)});
    Frame* frame = all_.emplace_back(new (std::memset(memory, 0, size)) Frame(size_class));
    frame->set_mm(this);
    return frame;
  }

  std::array<std::vector<Frame*>, 33> spare_;
  std::vector<Frame*> all_;
};

Frame::Frame(std::size_t size_class) : size_class_(static_cast<std::uint32_t>(size_class)) {
  set_extension<FrameTag>(&tag_);
  set_write();
}

Telemetry& Frame::add_telemetry(const Telemetry& telemetry) {
  if (!telemetry_) telemetry_ = std::make_unique<Telemetry>();
  has_telemetry_ = true;
  return *telemetry_ = telemetry;
}

FrameRef Frame::allocate(std::size_t size) { return FrameRef(FramePool::get().take(size)); }

FrameRef Frame::hollow(std::size_t headers, std::size_t absent) {
  FrameRef frame = allocate(headers);
  frame->absent_ = static_cast<std::uint16_t>(absent);
  return frame;
}

FrameRef Frame::copy() {
  FrameRef twin = copy_of(bytes());
  twin->absent_ = absent_;
  twin->is_damaged_ = is_damaged_;
  return twin;
}

std::size_t Frame::size_of(const tlm::tlm_generic_payload& payload) {
  if (typeid(payload) == typeid(FrameHop))
    return static_cast<const FrameHop&>(payload).frame()->size();
  return typeid(payload) == typeid(Frame) ? static_cast<const Frame&>(payload).size()
                                          : payload.get_data_length();
}

FrameRef Frame::copy_of(std::span<const std::uint8_t> bytes) {
  FrameRef frame = allocate(bytes.size());
  std::ranges::copy(bytes, frame->get_data_ptr());
  return frame;
}

FrameRef Frame::adopt(tlm::tlm_generic_payload& payload) {
  if (typeid(payload) == typeid(Frame)) return FrameRef(static_cast<Frame*>(&payload));
  if (typeid(payload) == typeid(FrameHop)) return static_cast<FrameHop&>(payload).frame();
  FrameRef frame = copy_of(data_of(payload));
  if (const auto* tag = payload.get_extension<FrameTag>()) frame->tag().copy_from(*tag);
  return frame;
}

PayloadRef<FrameHop> FrameHop::of(const FrameRef& frame) {
  PayloadRef<FrameHop> hop = PayloadPool<FrameHop>::take();
  hop->frame_ = frame;
  hop->set_write();
  hop->set_address(0);
  hop->set_data_ptr(frame->get_data_ptr());
  hop->set_data_length(frame->get_data_length());
  hop->set_streaming_width(frame->get_data_length());
  hop->set_dmi_allowed(false);
  hop->set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  hop->set_extension<FrameTag>(&frame->tag());
  return hop;
}

void FrameHop::recycle() {
  clear_extension<FrameTag>();
  reset();
  frame_ = {};
}

}  // namespace pvrdma
