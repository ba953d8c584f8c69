#include "sim/host/cpu.h"

#include <array>
#include <cstring>
#include <string>

#include "model/objects/wqe_size.h"

#include "model/abi/bytes.h"
#include "model/abi/work.h"
#include "sim/host/stepping.h"

namespace pvrdma::sim {

Cpu::Cpu(Machine& machine)
    : machine_(machine),
      usage_(machine.scope, kResource),
      copy_clock_(static_cast<double>(machine.params.cpu.copy_rate)) {
  if (!CoreNoise::exists(costs())) return;
  noise_ = std::make_unique<CoreNoise>(
      costs(), machine.params.seed,
      "core " + std::to_string(machine.noisy_cores++) + " of " + scope().name());
}

void Cpu::report_stall(OperationId operation, Stage stage, Time at, Time wait) const {
  const std::optional<CoreNoise::Stall> stall = noise_->last_stall(at);
  if (!stall) return;
  scope().milestone(operation, stage, stall->start, wait);
  scope().milestone(operation, Stage::stall, stall->end, kNever);
}

void Cpu::ring(const Doorbell& doorbell) {
  const std::uint32_t pushed =
      doorbell.compact_bytes != 0 ? doorbell.compact_bytes : doorbell.pushed_bytes;
  spend(costs().doorbell + costs().vm_exit + whole_lines(pushed) / kWqeLine * costs().push_line);
  rung_at_ = std::max(rung_at_, time() + (pushed != 0 ? costs().push_delay : 0));
  pending_.push(rung_at_, doorbell);
}

void Cpu::settle() { run_for(std::max(time(), rung_at_) - now()); }

void Cpu::take_effect(const Doorbell& doorbell) {
  if (doorbell.index_address != 0) {
    machine_.memory.store(doorbell.index_address, doorbell.value.producer);
  }
  const Time link_free = machine_.lanes.down.free_at();
  const Time arrival = post(doorbell);
  // The adapter may find a request through an earlier doorbell, so only this side knows that the
  // request's own was crossing the link meanwhile, and what it waited for it.
  OperationId request = doorbell.last_request;
  for (std::uint32_t i = 0; i < doorbell.requests; ++i, --request.sequence) {
    machine_.scope.milestone(request, Stage::doorbell, arrival,
                             link_free - std::min(link_free, now()));
  }
}

Time Cpu::post(const Doorbell& doorbell) {
  const auto value = abi::bytes_of(doorbell.value);
  if (doorbell.pushed_bytes == 0) {
    return machine_.port.post(doorbell.address, doorbell.indexed ? value : value.first(4));
  }
  std::array<std::uint8_t, sizeof doorbell.value + sizeof(abi::SendWqeHeader) + abi::kMaxInlineData>
      storage;
  const auto access = std::span(storage).first(value.size() + doorbell.pushed_bytes);
  std::memcpy(access.data(), value.data(), value.size());
  machine_.memory.read(doorbell.wqe_address, access.subspan(value.size()));
  return machine_.port.post(doorbell.address, access, doorbell.compact_bytes);
}

}  // namespace pvrdma::sim
