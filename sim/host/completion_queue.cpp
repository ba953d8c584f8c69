#include "sim/host/completion_queue.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>

#include "model/abi/options.h"
#include "sim/host/receive_queue.h"
#include "sim/host/send_queue.h"
#include "sim/host/stepping.h"

namespace pvrdma::sim {
namespace {

/// In place of the QP handle of an entry that was purged.
constexpr std::uint64_t kPurged = ~std::uint64_t{0};

std::uint32_t cq_entries_for(const Driver& driver, std::uint32_t entries) {
  driver.check_limit(abi::Command::create_cq, "cqe", entries, driver.caps().max_cqe,
                     "device.max_cqe");
  return std::bit_ceil(entries);
}

}  // namespace

CompletionQueue::CompletionQueue(Context& context, std::uint32_t entries, Cpu* cpu)
    : context_(context),
      cpu_(cpu != nullptr ? cpu : &context.driver().cpu()),
      valid_bit_(context.driver().offers(abi::kOptionCqeValidBit)),
      stride_(sizeof(abi::Cqe) +
              (context.driver().offers(abi::kOptionRecvInCqe) ? abi::kMaxRecvInCqe : 0)),
      geometry_{cq_entries_for(context.driver(), entries)},
      ring_(context.driver().machine().memory,
            abi::kPageSize + std::uint64_t{geometry_.entries} * stride_),
      directory_(context.driver().machine().memory, ring_),
      handle_(context.driver(), abi::Command::destroy_cq) {
  Driver& driver = context.driver();
  const abi::CmdCreateCq request{.pdir_dma = directory_.bus_address(),
                                 .ctx_handle = context.handle(),
                                 .cqe = geometry_.entries,
                                 .nchunks = directory_.pages(),
                                 .options = driver.caps().device_cap_flags2 &
                                            (abi::kOptionCqeValidBit | abi::kOptionRecvInCqe)};
  handle_.adopt(driver.command<abi::RespCreateCq>(abi::Command::create_cq, request).cq_handle);
  driver.interrupts().on_cq_event(handle(), [this] {
    ++events_;
    if (on_event_) on_event_();
  });
}

CompletionQueue::~CompletionQueue() {
  if (handle_.is_live()) context_.driver().interrupts().on_cq_event(handle(), {});
  handle_.destroy(cpu_);
}

bool CompletionQueue::is_written(std::uint32_t count) const {
  if (!valid_bit_) {
    return ring_.load<std::uint32_t>(abi::kRxProducerOffset) != geometry_.index(count);
  }
  const auto flags = ring_.load<std::uint8_t>(cqe_offset(count) + offsetof(abi::Cqe, option_flags));
  return ((flags & abi::kCqePhase) != 0) == ((count & geometry_.entries) == 0);
}

void CompletionQueue::consume() { ring_.store(abi::kRxConsumerOffset, geometry_.index(++taken_)); }

std::optional<abi::Cqe> CompletionQueue::poll() {
  while (has_entry()) {
    const std::uint64_t offset = cqe_offset(taken_);
    const auto cqe = ring_.load<abi::Cqe>(offset);
    consume();
    if (cqe.qp == kPurged) continue;
    cpu_->spend(cpu_->costs().poll);
    if (!receivers_.empty()) copy_message(cqe, offset);
    if (!senders_.empty() && cqe.opcode < abi::WcOpcode::recv) {
      const auto sender = senders_.find(static_cast<std::uint32_t>(cqe.qp));
      if (sender != senders_.end()) sender->second->note_consumed(cqe.imm_data);
    }
    return cqe;
  }
  if (cpu_->costs().poll_doorbell) ring_doorbell(abi::kUarCqPoll);
  return std::nullopt;
}

void CompletionQueue::copy_message(const abi::Cqe& cqe, std::uint64_t cqe_at) {
  if (cqe.opcode < abi::WcOpcode::recv) return;
  const auto receiver = receivers_.find(static_cast<std::uint32_t>(cqe.qp));
  if (receiver == receivers_.end()) return;
  std::array<std::uint8_t, abi::kMaxRecvInCqe> storage;
  std::span<std::uint8_t> message;
  if ((cqe.option_flags & abi::kCqeHasPayload) != 0) {
    message = std::span(storage).first(std::min(cqe.byte_len, abi::kMaxRecvInCqe));
    context_.driver().machine().memory.read(ring_.address(cqe_at - message.size()), message);
    cpu_->spend_copy(message.size());
  }
  receiver->second->retire(message);
}

std::optional<abi::Cqe> CompletionQueue::wait(Time limit) {
  std::optional<abi::Cqe> cqe;
  // What is there may have been purged.
  return run_until([&] { return has_entry() && (cqe = poll()); }, limit) ? cqe : poll();
}

void CompletionQueue::arm(Arm arm) {
  ring_doorbell(arm == Arm::next ? abi::kUarCqArm : abi::kUarCqArmSolicited);
}

void CompletionQueue::ring_doorbell(std::uint32_t flag) {
  cpu_->ring(
      {.address = context_.uar_address() + abi::kUarCqOffset, .value = {flag | handle(), 0}});
}

void CompletionQueue::on_entry(std::function<void()> callback) {
  if (!callback) return ring_.watch({});
  ring_.watch([this, callback = std::move(callback)](std::uint64_t offset, auto /*bytes*/) {
    if (valid_bit_ || offset == abi::kRxProducerOffset) callback();
  });
}

void CompletionQueue::purge(std::uint32_t qp) {
  if (is_mirrored_) return;
  for (std::uint32_t count = taken_; count - taken_ < entries() && is_written(count); ++count) {
    const std::uint64_t field = cqe_offset(count) + offsetof(abi::Cqe, qp);
    if (ring_.load<std::uint64_t>(field) == qp) ring_.store(field, kPurged);
  }
  while (has_entry() && ring_.load<abi::Cqe>(cqe_offset(taken_)).qp == kPurged) consume();
}

}  // namespace pvrdma::sim
