#include "sim/host/host_params.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/abi/options.h"
#include "model/core/input_error.h"

namespace pvrdma::sim {

void PcieParams::declare(ParameterTable& table) {
  table.quantity("pcie.gen", gen, Unit::count, {1, 6}, "PCIe generation");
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
  table.fraction(
      "pcie.link_overhead", link_overhead, 0.5, [this] { return derived_overhead(); },
      "Share of the link that acknowledgements, credits and skips take; 'auto' derives "
      "it from generation, lanes and MPS");
  table.quantity("pcie.tags", tags, Unit::count, {1, 1024}, "Read requests in flight");
  table.quantity("pcie.posted_headers", posted_headers, Unit::count, {0, 1 << 16},
                 "Write TLPs that the root complex has credits for; 0 for no limit");
  table.quantity("pcie.posted_data", posted_data, Unit::size, {0, 1 << 24},
                 "Bytes of writes that the root complex has credits for; 0 for no limit");
}

// As pcie-bench's model has it: an Ack and an UpdateFC in each recommended interval.
double PcieParams::derived_overhead() const {
  constexpr double kSkips = 4.0 / 1538;
  constexpr double kTwoDllps = 16;
  constexpr std::array kInternalDelay{19.0, 70.0, 115.0};
  const double small_factor = lanes <= 4 ? 1.4 : (lanes == 8 ? 2.5 : 3.0);
  const double factor = mps <= 256 ? small_factor : (lanes <= 8 ? 1.0 : 2.0);
  const double interval = static_cast<double>(mps + 28) * factor / static_cast<double>(lanes) +
                          kInternalDelay.at(std::min<std::size_t>(gen, 3) - 1);
  const double share = kSkips + (uses_flits() ? 0 : kTwoDllps / interval);
  return std::min(std::round(share * 1e4) / 1e4, 0.5);
}

double PcieParams::tlp_rate() const {
  constexpr std::array kTransfers{2.5e9, 5e9, 8e9, 16e9, 32e9, 64e9};
  constexpr std::array kCoding{0.8, 0.8, 128.0 / 130, 128.0 / 130, 128.0 / 130, 236.0 / 256};
  return kTransfers.at(gen - 1) * kCoding.at(gen - 1) * static_cast<double>(lanes) *
         (1 - overhead());
}

void HostParams::check() const {
  const auto check_kind = [](const char* kind, const StallParams& stalls) {
    if (stalls.rate == 0 || stalls.time <= kSecond / stalls.rate / 2) return;
    throw InputError(fmt::format(
        "host.{0}_rate times host.{0}_time is over a half, so a core would hardly run", kind));
  };
  check_kind("stall", cpu.stalls);
  check_kind("pause", cpu.pauses);
}

void MemoryParams::declare(ParameterTable& table) {
  table.quantity("host.memory_latency", latency, Unit::time, {0, kMillisecond},
                 "From a DMA read reaching the root complex to its data being ready");
  table.quantity("host.memory_spread", spread, Unit::time, {0, kMillisecond},
                 "Mean of a random, exponential addition to host.memory_latency");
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
  time("host.push_delay", push_delay, "Time that a pushed WQE spends in write-combining buffers");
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
  time("host.jitter", jitter,
       "Mean of the random, exponential time that an idle core takes to notice");
  table.quantity("host.stall_rate", stalls.rate, Unit::frequency, {0, 10'000'000},
                 "How often each core stalls, as for an interrupt");
  table.quantity("host.stall_time", stalls.time, Unit::time, {0, 100 * kMillisecond},
                 "How long a stall lasts");
  table.quantity("host.pause_rate", pauses.rate, Unit::frequency, {0, 10'000'000},
                 "How often each core has a second kind of stall, as for a scheduler's tick");
  table.quantity("host.pause_time", pauses.time, Unit::time, {0, 100 * kMillisecond},
                 "How long that lasts");
}

}  // namespace pvrdma::sim
