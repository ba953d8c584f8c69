#include "sim/host/host_params.h"

#include <array>

#include "model/abi/options.h"

namespace pvrdma::sim {

void PcieParams::declare(ParameterTable& table) {
  table.quantity("pcie.gen", gen, Unit::count, {1, 5}, "PCIe generation");
  table.quantity("pcie.lanes", lanes, Unit::count, {1, 32, true}, "Lanes of the link");
  table.quantity("pcie.mps", mps, Unit::size, {128, 4096, true}, "Largest payload of a TLP");
  table.quantity("pcie.mrrs", mrrs, Unit::size, {128, 4096, true}, "Largest read request");
  table.quantity("pcie.max_completion", max_completion, Unit::size, {64, 4096, true},
                 "Largest read completion that the root complex makes, if that is below the MPS");
  table.quantity("pcie.latency", latency, Unit::time, {0, kMillisecond},
                 "One way between the root complex and the adapter, apart from serialisation");
  table.quantity("pcie.request_overhead", request_overhead, Unit::size, {1, 256},
                 "Header and framing of a write or a read request");
  table.quantity("pcie.completion_overhead", completion_overhead, Unit::size, {1, 256},
                 "Header and framing of a read completion");
  table.fraction("pcie.link_overhead", link_overhead, 0.5,
                 "Share of the link that acknowledgements, credits and skips take");
  table.quantity("pcie.tags", tags, Unit::count, {1, 1024}, "Read requests in flight");
}

double PcieParams::tlp_rate() const {
  constexpr std::array kTransfers{2.5e9, 5e9, 8e9, 16e9, 32e9};
  const double coding = gen <= 2 ? 8.0 / 10 : 128.0 / 130;
  return kTransfers.at(gen - 1) * coding * static_cast<double>(lanes) * (1 - link_overhead);
}

void MemoryParams::declare(ParameterTable& table) {
  table.quantity("host.memory_latency", latency, Unit::time, {0, kMillisecond},
                 "From a DMA read reaching the root complex to its data being ready");
  table.quantity("host.write_latency", write_latency, Unit::time, {0, kMillisecond},
                 "From a DMA write reaching the root complex to its being visible");
  table.toggle("host.iommu", iommu, "DMA addresses are translated by an IOMMU");
  table.quantity("host.iotlb_entries", iotlb_entries, Unit::count, {1, 1 << 20},
                 "Pages in the IOMMU's TLB (LRU)");
  table.quantity("host.iotlb_miss", iotlb_miss, Unit::time, {0, kMillisecond},
                 "Time of the IOMMU's table walk");
  table.quantity("host.iommu_walkers", iommu_walkers, Unit::count, {1, 256},
                 "Table walks that the IOMMU makes at once");
}

void CpuParams::declare(ParameterTable& table) {
  const auto time = [&table](const char* name, Time& field, const char* meaning) {
    table.quantity(name, field, Unit::time, {0, kMillisecond}, meaning);
  };
  const auto inline_default = [&table](const char* name, std::uint64_t& field,
                                       const char* meaning) {
    table.quantity(name, field, Unit::size, {0, abi::kMaxInlineData}, meaning);
  };
  time("host.post_send", post_send, "CPU time to build one send WQE");
  time("host.post_recv", post_recv, "CPU time to build one receive WQE");
  time("host.doorbell", doorbell, "CPU time of a doorbell write and its barrier");
  time("host.push_line", push_line, "CPU time for each 64 bytes of a pushed WQE");
  time("host.poll", poll, "CPU time to notice and consume one CQE");
  time("host.poll_memory", poll_memory, "CPU time to notice a write to a polled buffer");
  table.quantity("host.copy_rate", copy_rate, Unit::bit_rate, {100'000'000, 100'000'000'000'000},
                 "CPU copy of inline data and of messages received in a CQE");
  time("host.vm_exit", vm_exit, "Trap to the hypervisor on every doorbell");
  time("host.interrupt_latency", interrupt_latency, "From an interrupt arriving to its handler");
  time("host.wakeup", wakeup, "From the handler to a sleeping thread running");
  table.choice("host.push", push, {"all", "inline_and_read"},
               "Which WQEs are pushed under option.wqe_push");
  table.quantity("host.push_limit", push_limit, Unit::size, {80, 1024},
                 "Largest WQE that is pushed, with its SGEs or inline data");
  inline_default("host.inline_write", inline_write, "Default inline size of WRITE latency");
  inline_default("host.inline_send", inline_send, "Default inline size of RC SEND latency");
  inline_default("host.inline_ud", inline_ud, "Default inline size of UD SEND latency");
  table.toggle("host.poll_doorbell", poll_doorbell,
               "A poll that finds its CQ empty writes the POLL doorbell before it spins");
}

}  // namespace pvrdma::sim
