#include "sim/host/cpu.h"

#include <array>
#include <cstring>

#include "model/abi/bytes.h"
#include "model/abi/work.h"
#include "sim/host/stepping.h"

namespace pvrdma::sim {

Cpu::Cpu(Machine& machine)
    : machine_(machine),
      core_(machine.scope, kResource),
      copy_clock_(static_cast<double>(machine.params.cpu.copy_rate)) {}

void Cpu::ring(const Doorbell& doorbell) {
  constexpr std::uint32_t kLine = 64;
  const std::uint32_t lines = (doorbell.pushed_bytes + kLine - 1) / kLine;
  spend(costs().doorbell + costs().vm_exit + lines * costs().push_line);
  pending_.push(time(), doorbell);
}

void Cpu::settle() { run_for(time() - now()); }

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
  return machine_.port.post(doorbell.address, access);
}

}  // namespace pvrdma::sim
