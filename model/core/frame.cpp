#include "model/core/frame.h"

#include <algorithm>
#include <array>

namespace pvrdma {

tlm::tlm_extension_base* FrameTag::clone() const {
  auto* copy = new FrameTag;
  copy->copy_from(*this);
  return copy;
}

void FrameTag::copy_from(const tlm::tlm_extension_base& other) {
  const auto& tag = static_cast<const FrameTag&>(other);
  operation = tag.operation;
  wait = tag.wait;
}

/// Keeps small frames apart, so that a queue of ACKs does not hold an MTU for each.
class FramePool : public tlm::tlm_mm_interface {
 public:
  static FramePool& get() {
    // Never destroyed, so a frame may be released at any time.
    static auto* const pool = new FramePool;
    return *pool;
  }

  Frame* take(std::size_t size) {
    std::vector<Frame*>& spare = spare_for(size);
    if (spare.empty()) {
      spare.push_back(new Frame);
      spare.back()->set_mm(this);
    }
    Frame* frame = spare.back();
    spare.pop_back();
    std::vector<std::uint8_t>& storage = frame->storage_;
    if (storage.size() < size + kCacheLine) storage.resize(std::max(size, kSmall) + kCacheLine);
    const std::uintptr_t payload = reinterpret_cast<std::uintptr_t>(storage.data()) + kUsualHeaders;
    frame->set_data_ptr(storage.data() + (kCacheLine - payload % kCacheLine) % kCacheLine);
    frame->set_data_length(static_cast<unsigned>(size));
    frame->set_streaming_width(static_cast<unsigned>(size));
    frame->set_address(0);
    frame->set_dmi_allowed(false);
    frame->set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    frame->tag().operation = {};
    frame->tag().wait = 0;
    return frame;
  }

  void free(tlm::tlm_generic_payload* payload) override {
    auto* frame = static_cast<Frame*>(payload);
    frame->reset();  // Frees any extension that a target attached for one transaction.
    spare_for(frame->storage_.size() - kCacheLine).push_back(frame);
  }

 private:
  static constexpr std::size_t kSmall = 256;
  // Copies and CRCs are quicker if the payload behind Ethernet, IPv4, UDP and BTH starts a line.
  static constexpr std::size_t kUsualHeaders = 54;
  static constexpr std::size_t kCacheLine = 64;

  std::vector<Frame*>& spare_for(std::size_t size) { return spare_[size > kSmall ? 1 : 0]; }

  std::array<std::vector<Frame*>, 2> spare_;
};

Frame::Frame() : tag_(new FrameTag) {
  tag_->frame = this;
  set_extension(tag_);
  set_write();
}

FrameRef Frame::allocate(std::size_t size) { return FrameRef(FramePool::get().take(size)); }

FrameRef Frame::copy_of(std::span<const std::uint8_t> bytes) {
  FrameRef frame = allocate(bytes.size());
  std::ranges::copy(bytes, frame->get_data_ptr());
  return frame;
}

FrameRef Frame::adopt(tlm::tlm_generic_payload& payload) {
  const auto* tag = payload.get_extension<FrameTag>();
  if (tag != nullptr && tag->frame == &payload) return FrameRef(tag->frame);
  FrameRef frame = copy_of({payload.get_data_ptr(), payload.get_data_length()});
  if (tag != nullptr) frame->tag().copy_from(*tag);
  return frame;
}

}  // namespace pvrdma
