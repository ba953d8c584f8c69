#pragma once

#include <cstdint>
#include <string>

#include "model/core/parameters.h"
#include "model/core/policy_registry.h"
#include "model/core/time.h"
#include "model/qp/common/cc_params.h"

namespace pvrdma {

inline constexpr int kMaxSendEngines = 64;

struct QpParams {
  std::uint64_t send_engines = 4;
  Time packet_interval = 10 * kNanosecond;
  Time request_interval = 0;
  Time tx_latency = 100 * kNanosecond;
  Time rx_latency = 100 * kNanosecond;
  Time rx_interval = 5 * kNanosecond;
  Time write_time = 0;
  Time send_time = 0;
  Time read_time = 0;
  std::uint64_t send_rate = 0;
  std::uint64_t read_rate = 0;
  Time push_interval = 0;
  double datapath_speedup = 0;
  double read_speedup = 0;
  Time atomic_time = 0;
  std::uint64_t atomic_locks = 1;
  Time ack_delay = 0;
  Time ring_retry = kMicrosecond;
  std::uint64_t ack_every = 32;
  std::uint64_t tx_buffer = 65536;
  std::uint64_t rx_buffer = 262144;
  std::uint64_t fetch_slots = 64;
  std::uint64_t cqe_slots = 64;
  std::uint64_t index_fetches = 2;
  std::uint64_t wqe_batch = 8;
  std::uint64_t wqe_prefetch = 32;
  std::uint64_t cache_entries = 1024;
  std::uint64_t context_size = 256;
  std::uint64_t context_fetches = 4;
  std::uint64_t context_writeback = 0;
  std::string cache_policy = kLeastRecentlyUsed;
  std::uint64_t wqe_entries = 0;
  std::string scheduler = kRoundRobin;
  bool credits = true;
  CcParams cc;
  bool moves_payload = true;  ///< The system's to say, as `sim.payload`.

  void declare(ParameterTable& table) {
    const auto time = [&table](const char* name, Time& field, const char* meaning) {
      table.quantity(name, field, Unit::time, {0, kMillisecond}, meaning);
    };
    const auto count = [&table](const char* name, std::uint64_t& field, std::uint64_t max,
                                const char* meaning) {
      table.quantity(name, field, Unit::count, {1, max}, meaning);
    };
    count("qp.send_engines", send_engines, kMaxSendEngines,
          "Send DMA engines; a QP's number chooses its own");
    time("qp.packet_interval", packet_interval, "Least time between the packets of a send engine");
    time("qp.request_interval", request_interval,
         "Least time between the work requests of a send engine");
    time("qp.tx_latency", tx_latency, "From a packet's payload being on chip to the port");
    time("qp.rx_latency", rx_latency, "From a frame's last bit to the decision on it");
    time("qp.rx_interval", rx_interval, "Least time between two received packets");
    time("qp.write_time", write_time, "What a QP spends on each WRITE, beside sending its bytes");
    time("qp.send_time", send_time, "What a QP spends on each SEND, beside sending its bytes");
    time("qp.read_time", read_time, "What a QP spends on each READ that it answers, likewise");
    table.quantity("qp.send_rate", send_rate, Unit::bit_rate, {0, 100'000'000'000'000},
                   "How fast one QP sends the bytes of SENDs and WRITEs; 0 for the port's rate");
    table.quantity("qp.read_rate", read_rate, Unit::bit_rate, {0, 100'000'000'000'000},
                   "How fast one QP answers READs; 0 for qp.send_rate");
    time("qp.push_interval", push_interval,
         "How long a QP is busy with a pushed WQE, beside its bytes' time at the port; one that "
         "comes sooner is fetched. 0 for never");
    table.fraction("qp.datapath_speedup", datapath_speedup, 100,
                   "Rate of the datapath that sending and receiving share, as a share of the "
                   "port's; 0 for no limit");
    table.fraction("qp.read_speedup", read_speedup, 100,
                   "The same for READ responses; 0 for qp.datapath_speedup");
    count("qp.atomic_locks", atomic_locks, 4096, "Atomics on different addresses at once");
    time("qp.atomic_time", atomic_time, "Time an atomic holds its lock after reading its operand");
    time("qp.ack_delay", ack_delay, "How long an ACK waits for later packets that it can cover");
    table.quantity("qp.ring_retry", ring_retry, Unit::time, {kNanosecond, kMillisecond},
                   "First wait before a full event ring is looked at again; it then doubles");
    count("qp.ack_every", ack_every, 1 << 20, "Packets between ACK requests inside a message");
    table.quantity("qp.tx_buffer", tx_buffer, Unit::size, {8192, 1 << 24},
                   "Frames being fetched or waiting for the port, per send engine");
    table.quantity("qp.rx_buffer", rx_buffer, Unit::size, {8192, 1 << 26},
                   "Received frames not yet handed to PCIe; when full, the port pushes back");
    count("qp.cqe_slots", cqe_slots, 65536,
          "CQEs not yet handed to PCIe; when all are taken, the slice's CQ outputs stall");
    count("qp.fetch_slots", fetch_slots, 4096,
          "Index fetches in flight; when all are taken, doorbells wait in the slice");
    count("qp.index_fetches", index_fetches, 64, "Index fetches in flight for one queue");
    count("qp.wqe_batch", wqe_batch, 64, "Most WQEs in one DMA read");
    count("qp.wqe_prefetch", wqe_prefetch, 1024, "Most WQEs of a queue fetched ahead of their use");
    count("qp.cache_entries", cache_entries, 65536, "QP contexts on chip");
    table.choice("qp.cache_policy", cache_policy, replacement_names(),
                 "Which QP context a full cache evicts");
    table.quantity("qp.context_size", context_size, Unit::size, {16, 4096},
                   "Bytes that a QP-context miss costs on PCIe");
    table.quantity("qp.context_writeback", context_writeback, Unit::size, {0, 4096},
                   "Bytes of an evicted QP context that are written back");
    count("qp.context_fetches", context_fetches, 1024,
          "Misses of QP contexts, and of WQEs in flight, that are served at once");
    table.quantity("qp.wqe_entries", wqe_entries, Unit::count, {0, 1 << 24},
                   "WQEs in flight that stay on chip; the others are read again for their "
                   "response. 0 for all");
    table.choice("qp.scheduler", scheduler, scheduler_names(),
                 "Which QP of a send engine sends the next packet");
    table.toggle("qp.credits", credits, "ACKs tell the requester how many receives are posted");
    cc.declare(table);
  }
};

}  // namespace pvrdma
