#include "sim/host/send_queue.h"

#include <fmt/core.h>

#include <array>
#include <stdexcept>

#include "model/abi/options.h"
#include "model/objects/wqe_size.h"

namespace pvrdma::sim {
namespace {

abi::SendWqeHeader wqe_header_of(const SendRequest& request) {
  abi::SendWqeHeader header{.wr_id = request.id,
                            .opcode = request.opcode,
                            .send_flags = request.flags,
                            .ex = request.immediate};
  if (request.to != nullptr) {
    header.wr.ud = *request.to;
  } else if (request.fast_register != nullptr) {
    header.wr.fast_reg = *request.fast_register;
  } else if (request.opcode == abi::WrOpcode::atomic_cmp_and_swp ||
             request.opcode == abi::WrOpcode::atomic_fetch_and_add) {
    header.wr.atomic = {request.remote_address, request.compare_add, request.swap, request.rkey, 0};
  } else {
    header.wr.rdma = {request.remote_address, request.rkey, 0};
  }
  return header;
}

}  // namespace

SendQueue::SendQueue(const WorkRing& ring, Context& context, Cpu& cpu, std::uint32_t max_inline)
    : ring_(ring),
      cpu_(&cpu),
      scope_(context.driver().machine().scope),
      uar_(context.uar_address()),
      max_inline_(max_inline),
      indexed_(context.driver().offers(abi::kOptionDoorbellIndex)),
      pushes_(context.driver().offers(abi::kOptionWqePush)),
      compact_(context.driver().offers(abi::kOptionCompactWqe)) {}

void SendQueue::check(const SendRequest& request) const {
  const auto sges = request.sges.view();
  if (sges.size() > ring_.shape().max_sge) {
    throw std::invalid_argument(fmt::format("a request has {} SGEs; its QP's send_sges is {}",
                                            sges.size(), ring_.shape().max_sge));
  }
  if (!is_inline(request)) return;
  std::uint64_t length = 0;
  for (const abi::Sge& sge : sges) length += sge.length;
  if (length > max_inline_) {
    throw std::invalid_argument(fmt::format(
        "a request has {} bytes inline; its QP's max_inline is {}", length, max_inline_));
  }
}

bool SendQueue::accepts(std::span<const SendRequest> requests) {
  for (const SendRequest& request : requests) check(request);
  return ring_.has_room(requests.size());
}

bool SendQueue::post(std::span<const SendRequest> requests) {
  if (!accepts(requests)) return false;

  OperationId operation = next_operation();
  const Time start = cpu_->time();
  Wqe last;
  for (const SendRequest& request : requests) last = build(request);
  ring_doorbell(requests.size() == 1 ? last : Wqe{}, requests.size());

  const Time rung = cpu_->time();
  for (; operation.sequence != ring_.posted(); ++operation.sequence) {
    cpu_->milestone(operation, Stage::backlog, start, kNever);
    cpu_->milestone(operation, Stage::post, rung);
  }
  return true;
}

bool SendQueue::post_raw(std::span<const std::uint8_t> wqe) {
  if (wqe.size() > ring_.shape().stride) throw std::invalid_argument("a WQE exceeds its slot");
  if (!ring_.has_room(1)) return false;
  ring_.memory().write(ring_.claim(), wqe);
  ring_doorbell({}, 1);
  return true;
}

SendQueue::Wqe SendQueue::build(const SendRequest& request) {
  const auto sges = request.sges.view();
  abi::SendWqeHeader header = wqe_header_of(request);
  Wqe wqe{.address = ring_.claim(), .size = sizeof header};
  if (is_inline(request)) {
    header.total_len = copy_inline(wqe.address + sizeof header, sges);
    wqe.size += header.total_len;
  } else {
    header.num_sge = static_cast<std::uint32_t>(sges.size());
    ring_.write_sges(wqe.address + sizeof header, sges);
    wqe.size += static_cast<std::uint32_t>(sges.size_bytes());
  }
  ring_.memory().store(wqe.address, header);

  const CpuParams& costs = cpu_->costs();
  cpu_->spend(costs.post_send);
  if (compact_) {
    wqe.compact_size =
        whole_lines(compact_wqe_size(header, is_inline(request), request.to != nullptr));
  }
  wqe.pushable = pushes_ && (compact_ ? wqe.compact_size : wqe.size) <= costs.push_limit &&
                 (costs.push == PushPolicy::all || is_inline(request) ||
                  request.opcode == abi::WrOpcode::rdma_read);
  return wqe;
}

std::uint32_t SendQueue::copy_inline(std::uint64_t address, std::span<const abi::Sge> sges) {
  std::array<std::uint8_t, abi::kMaxInlineData> data;
  std::uint32_t length = 0;
  for (const abi::Sge& sge : sges) {
    ring_.memory().read(sge.addr, std::span(data).subspan(length, sge.length));
    length += sge.length;
  }
  ring_.memory().write(address, std::span(data).first(length));
  cpu_->spend_copy(length);
  return length;
}

void SendQueue::ring_doorbell(const Wqe& only, std::size_t requests) {
  OperationId last = next_operation();
  --last.sequence;
  const std::uint32_t plain = indexed_ ? abi::kUarIndexedQpOffset : abi::kUarQpOffset;
  cpu_->ring({.address = uar_ + (only.pushable ? abi::kUarPushOffset : plain),
              .value = {abi::kUarQpSend | qp_, ring_.producer()},
              .indexed = indexed_,
              .index_address = ring_.producer_address(),
              .wqe_address = only.address,
              .pushed_bytes = only.pushable ? only.size : 0,
              .compact_bytes = only.pushable ? only.compact_size : 0,
              .last_request = last,
              .requests = static_cast<std::uint32_t>(requests)});
}

}  // namespace pvrdma::sim
