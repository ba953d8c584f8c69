#include "sim/host/receive_queue.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "model/abi/options.h"

namespace pvrdma::sim {
namespace {

WorkRing::Shape srq_shape_for(const Driver& driver, std::uint32_t depth, std::uint32_t max_sge) {
  const abi::DeviceCaps& caps = driver.caps();
  driver.check_limit(abi::Command::create_srq, "max_wr", depth, caps.max_srq_wr,
                     "device.max_qp_wr");
  driver.check_limit(abi::Command::create_srq, "max_sge", max_sge, caps.max_srq_sge,
                     "device.max_sge");
  return ReceiveQueue::shape_for(depth, max_sge);
}

}  // namespace

WorkRing::Shape ReceiveQueue::shape_for(std::uint32_t depth, std::uint32_t max_sge) {
  const std::uint32_t sges = std::max(max_sge, 1U);
  return {std::bit_ceil(depth), sges, abi::recv_wqe_stride(sges)};
}

void ReceiveQueue::attach(const Cpu::Doorbell& doorbell, bool remember) {
  doorbell_ = doorbell;
  doorbell_.index_address = ring_.producer_address();
  remember_ = remember;
}

bool ReceiveQueue::post(std::span<const ReceiveRequest> requests) {
  for (const ReceiveRequest& request : requests) {
    if (request.sges.view().size() > ring_.shape().max_sge) {
      throw std::invalid_argument(fmt::format("a receive has {} SGEs; its queue was created for {}",
                                              request.sges.view().size(), ring_.shape().max_sge));
    }
  }
  if (!ring_.has_room(requests.size())) return false;
  for (const ReceiveRequest& request : requests) {
    const auto sges = request.sges.view();
    const std::uint64_t slot = ring_.claim();
    ring_.memory().store(slot,
                         abi::RecvWqeHeader{.wr_id = request.id,
                                            .num_sge = static_cast<std::uint32_t>(sges.size())});
    ring_.write_sges(slot + sizeof(abi::RecvWqeHeader), sges);
    cpu_->spend(cpu_->costs().post_recv);
    if (!remember_) continue;
    if (sges.empty()) buffers_.push({});
    for (const abi::Sge& sge : sges) buffers_.push({sge});
    buffers_.back().last = true;
  }
  doorbell_.value.producer = ring_.producer();
  cpu_->ring(doorbell_);
  return true;
}

void ReceiveQueue::retire(std::span<const std::uint8_t> message) {
  if (!ring_.shape().has_consumer_index) ring_.note_one_consumed();
  for (bool last = false; !last && !buffers_.empty();) {
    const Remembered buffer = buffers_.pop();
    const std::size_t part = std::min<std::size_t>(message.size(), buffer.sge.length);
    ring_.memory().write(buffer.sge.addr, message.first(part));
    message = message.subspan(part);
    last = buffer.last;
  }
}

void ReceiveQueue::reset() {
  ring_.reset();
  buffers_.clear();
}

SharedReceiveQueue::SharedReceiveQueue(ProtectionDomain& pd, std::uint32_t depth,
                                       std::uint32_t max_sge, Cpu* cpu)
    : driver_(pd.driver()),
      cpu_(cpu != nullptr ? cpu : &driver_.cpu()),
      shape_(srq_shape_for(driver_, depth, max_sge)),
      ring_(driver_.machine().memory, (1 + shape_.pages()) * abi::kPageSize),
      directory_(driver_.machine().memory, ring_),
      queue_({driver_.machine().memory, shape_, ring_.address(abi::kRxProducerOffset),
              ring_.address(abi::kPageSize)},
             *cpu_) {
  const abi::CmdCreateSrq request{.pdir_dma = directory_.bus_address(),
                                  .pd_handle = pd.handle(),
                                  .nchunks = directory_.pages(),
                                  .attrs = {.max_wr = shape_.entries, .max_sge = shape_.max_sge}};
  handle_.adopt(driver_.command<abi::RespHandle>(abi::Command::create_srq, request).handle);
  const bool indexed = driver_.offers(abi::kOptionDoorbellIndex);
  queue_.attach({.address = pd.context().uar_address() +
                            (indexed ? abi::kUarIndexedSrqOffset : abi::kUarSrqOffset),
                 .value = {abi::kUarSrqRecv | handle(), 0},
                 .indexed = indexed},
                false);
}

void SharedReceiveQueue::set_limit(std::uint32_t limit) {
  driver_.command(abi::Command::modify_srq, abi::CmdModifySrq{.srq_handle = handle(),
                                                              .attr_mask = abi::kSrqLimit,
                                                              .attrs = {.srq_limit = limit}});
}

abi::SrqAttr SharedReceiveQueue::query() {
  const abi::CmdHandle request{.handle = handle()};
  return driver_.command<abi::RespQuerySrq>(abi::Command::query_srq, request).attrs;
}

}  // namespace pvrdma::sim
