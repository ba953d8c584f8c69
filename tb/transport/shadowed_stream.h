#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "tb/device/rig.h"

namespace pvrdma::test {

/// One end of a random test, and the plain copy of what its buffer should come to hold.
struct Shadowed {
  // The parts of the buffer: what it sends from, what its peer works on, and where results land.
  static constexpr std::uint32_t kLongest = 6000;
  static constexpr std::uint32_t kSourceEnd = 16384;
  static constexpr std::uint32_t kTargetEnd = kSourceEnd + 8192;

  End& end;
  Bytes shadow = end.bytes(end.buffer.size());
  std::uint32_t landing = kTargetEnd;
};

/// The random requests of one end. Each is applied to the shadows as it is made, in the order in
/// which a reliable connection must execute them.
class ShadowedStream {
 public:
  ShadowedStream(Shadowed& own, Shadowed& peer) : own_(own), peer_(peer) {}

  void add(std::uint64_t seed) {
    Random random(seed, "request");
    const auto opcode = static_cast<WrOpcode>(random.below(7));
    const bool atomic = opcode >= WrOpcode::atomic_cmp_and_swp;
    constexpr std::array<std::uint32_t, 8> kEdges{0, 1, 64, 255, 256, 257, 1024, 4097};
    auto length =
        static_cast<std::uint32_t>(random.chance(0.5) ? kEdges[random.below(kEdges.size())]
                                                      : random.below(Shadowed::kLongest));
    auto target = static_cast<std::uint32_t>(
        Shadowed::kSourceEnd + random.below(Shadowed::kTargetEnd - Shadowed::kSourceEnd - length));
    if (atomic) {
      length = 8;
      target = Shadowed::kSourceEnd + 8 * static_cast<std::uint32_t>(random.below(4));
    }
    const bool fetches = atomic || opcode == WrOpcode::rdma_read;
    const std::vector<abi::Sge> sges = split(own_, length, fetches, random);
    sim::SendRequest request{.id = posted_++,
                             .opcode = opcode,
                             .sges = sges,
                             .flags = random.chance(0.7) ? abi::kSendSignaled : 0,
                             .remote_address = peer_.end.mr.address(target),
                             .rkey = peer_.end.mr.rkey(),
                             .immediate = static_cast<std::uint32_t>(random.bits()),
                             .compare_add = random.bits(),
                             .swap = random.bits()};
    if (length <= 64 && !fetches) request.flags |= abi::kSendInline;
    // Without a fence, a READ may see what a later request writes.
    const auto overlaps = [&](const auto& read) {
      return read.first < target + length && target < read.second;
    };
    if (random.chance(0.05) ||
        (opcode != WrOpcode::rdma_read && std::ranges::any_of(reads_, overlaps))) {
      request.flags |= abi::kSendFence;
      reads_.clear();
    }
    if (opcode == WrOpcode::atomic_cmp_and_swp && random.chance(0.5))
      request.compare_add = abi::load<std::uint64_t>(std::span(peer_.shadow).subspan(target));
    apply(request, target, length, random);
    own_.end.post(request);
    if ((request.flags & abi::kSendSignaled) != 0) signalled_.push_back(request.id);
  }

  /// Receives come late, so that some messages meet an empty queue.
  void post_receives() {
    for (; receives_posted_ < receives_.size(); ++receives_posted_) {
      EXPECT_TRUE(peer_.end.qp.post_recv({receives_posted_, receives_[receives_posted_].sges}));
    }
  }

  /// Once all is quiet: whether each request completed once and in order, at both ends.
  bool completed() {
    const auto is_next = [](sim::CompletionQueue& cq, std::uint64_t id) {
      const std::optional<abi::Cqe> cqe = cq.poll();
      return cqe && cqe->status == WcStatus::success && cqe->wr_id == id ? cqe : std::nullopt;
    };
    for (const std::uint64_t id : signalled_) {
      if (!is_next(own_.end.sends, id)) return false;
    }
    for (std::size_t id = 0; id < receives_.size(); ++id) {
      const std::optional<abi::Cqe> cqe = is_next(peer_.end.receives, id);
      if (!cqe || cqe->byte_len != receives_[id].length || cqe->imm_data != receives_[id].immediate)
        return false;
    }
    return !own_.end.sends.has_entry() && !peer_.end.receives.has_entry() &&
           own_.end.qp.ring().load<std::uint32_t>(4) == posted_ % 128;
  }

 private:
  struct Receive {
    std::vector<abi::Sge> sges;
    std::uint32_t length;
    std::uint32_t immediate;
  };

  static std::vector<abi::Sge> split(Shadowed& side, std::uint32_t length, bool written,
                                     Random& random) {
    std::vector<abi::Sge> sges;
    for (std::uint64_t parts = 1 + random.below(4); parts > 0; --parts) {
      const auto size = static_cast<std::uint32_t>(parts == 1 ? length : random.below(length + 1));
      const std::uint64_t gap = random.below(16);
      sges.push_back(side.end.mr.sge(
          written ? side.landing + gap : random.below(Shadowed::kSourceEnd - size), size));
      if (written) side.landing += static_cast<std::uint32_t>(gap) + size;
      length -= size;
    }
    return sges;
  }

  static void scatter(Shadowed& side, std::span<const abi::Sge> sges,
                      std::span<const std::uint8_t> bytes) {
    for (const abi::Sge& sge : sges) {
      const std::span<const std::uint8_t> part =
          bytes.first(std::min<std::size_t>(sge.length, bytes.size()));
      std::ranges::copy(part, &side.shadow[sge.addr - side.end.mr.address()]);
      bytes = bytes.subspan(part.size());
    }
  }

  void apply(const sim::SendRequest& request, std::uint32_t target, std::uint32_t length,
             Random& random) {
    const std::span<std::uint8_t> remote = std::span(peer_.shadow).subspan(target, length);
    const WrOpcode opcode = request.opcode;
    if (opcode >= WrOpcode::rdma_read) {
      scatter(own_, request.sges.view(), remote);
      const auto old = abi::load<std::uint64_t>(remote);
      if (opcode == WrOpcode::rdma_read) reads_.emplace_back(target, target + length);
      if (opcode == WrOpcode::atomic_fetch_and_add)
        std::ranges::copy(abi::bytes_of(old + request.compare_add), remote.begin());
      if (opcode == WrOpcode::atomic_cmp_and_swp && old == request.compare_add)
        std::ranges::copy(abi::bytes_of(request.swap), remote.begin());
      return;
    }
    Bytes message;
    for (const abi::Sge& sge : request.sges.view())
      std::copy_n(&own_.shadow[sge.addr - own_.end.mr.address()], sge.length,
                  std::back_inserter(message));
    const std::uint32_t immediate = opcode == WrOpcode::send ? 0 : request.immediate;
    if (opcode >= WrOpcode::send) {
      receives_.push_back(
          {split(peer_, length + static_cast<std::uint32_t>(random.below(50)), true, random),
           length, immediate});
      scatter(peer_, receives_.back().sges, message);
      return;
    }
    std::ranges::copy(message, remote.begin());
    if (opcode == WrOpcode::rdma_write_with_imm) receives_.push_back({{}, length, immediate});
  }

  Shadowed& own_;
  Shadowed& peer_;
  std::uint64_t posted_ = 0;
  std::vector<std::uint64_t> signalled_;
  std::vector<Receive> receives_;
  std::size_t receives_posted_ = 0;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> reads_;  ///< Since the last fence.
};

}  // namespace pvrdma::test
