#pragma once

#include <cstdint>

#include "model/core/parameters.h"
#include "model/core/time.h"

namespace pvrdma {

enum class RoceVersion : std::uint8_t { v1, v2 };

/// What the device says it is, and the limits that it advertises and enforces.
struct DeviceParams {
  std::uint64_t version = 20;
  RoceVersion roce = RoceVersion::v2;
  bool ctl1_quiesces = false;
  Time command_time = kMicrosecond;
  std::uint64_t mtu = 4096;
  std::uint64_t max_qp = 4096;
  std::uint64_t max_qp_wr = 16384;
  std::uint64_t max_sge = 16;
  std::uint64_t max_cq = 4096;
  std::uint64_t max_cqe = 262144;
  std::uint64_t max_mr = 16384;
  std::uint64_t max_pd = 4096;
  std::uint64_t max_srq = 1024;
  std::uint64_t max_uar = 512;
  std::uint64_t max_rd_atomic = 16;
  std::uint64_t gids = 64;
  std::uint64_t first_qpn = 17;

  void declare(ParameterTable& table) {
    const auto count = [&table](const char* name, std::uint64_t& field, Parameter::Limits limits,
                                const char* meaning) {
      table.quantity(name, field, Unit::count, limits, meaning);
    };
    count("device.version", version, {17, 20}, "The VERSION register");
    table.choice("device.roce", roce, {"v1", "v2"}, "RoCE version; always v1 at version 17");
    table.toggle("device.ctl1_quiesces", ctl1_quiesces,
                 "CTL 1 has its 2016 meaning: stop taking send WQEs until ACTIVATE");
    table.quantity("device.command_time", command_time, Unit::time, {0, kSecond},
                   "Time to execute a command, apart from its DMA");
    table.quantity("device.mtu", mtu, Unit::size, {256, 4096, true}, "The port's active MTU");
    count("device.max_qp", max_qp, {4, 65535}, "QP handles, of which 0 and 1 are not for users");
    count("device.max_qp_wr", max_qp_wr, {512, 65536, true}, "Entries in a work queue");
    count("device.max_sge", max_sge, {2, 128, true}, "SGEs in a work request");
    count("device.max_cq", max_cq, {2, 65536}, "Completion queues");
    count("device.max_cqe", max_cqe, {1024, 1 << 22, true}, "Entries in a completion queue");
    count("device.max_mr", max_mr, {2, 1 << 20}, "Memory regions");
    count("device.max_pd", max_pd, {2, 1 << 20}, "Protection domains");
    count("device.max_srq", max_srq, {0, 65536}, "Shared receive queues");
    count("device.max_uar", max_uar, {2, 4096, true}, "Doorbell pages, the kernel's included");
    count("device.max_rd_atomic", max_rd_atomic, {1, 255}, "READs and atomics in flight on a QP");
    count("device.gids", gids, {2, 256}, "Entries in the GID table");
    count("device.first_qpn", first_qpn, {2, 0xFFFFFE}, "Where QP numbers start, from version 20");
  }
};

/// Changes to the PVRDMA interface. With all of them off, the device is exact PVRDMA.
struct DesignOptions {
  bool doorbell_index = false;
  bool wqe_push = false;
  bool inline_data = false;
  bool recv_prefetch = false;
  bool cqe_valid_bit = false;
  bool recv_in_cqe = false;
  bool compact_wqe = false;
  bool no_consumer_index = false;

  void declare(ParameterTable& table) {
    table.toggle("option.doorbell_index", doorbell_index,
                 "Doorbells carry the producer index, so it is not fetched");
    table.toggle("option.wqe_push", wqe_push,
                 "The send doorbell carries the index and the WQE, so neither is fetched");
    table.toggle("option.inline", inline_data, "Small payloads travel in the WQE");
    table.toggle("option.recv_prefetch", recv_prefetch,
                 "Receive WQEs are fetched when posted, not when a message arrives");
    table.toggle("option.cqe_valid_bit", cqe_valid_bit,
                 "A valid bit in the CQE replaces the write of the producer index");
    table.toggle("option.recv_in_cqe", recv_in_cqe,
                 "Received messages of up to 64 bytes travel in the CQE");
    table.toggle("option.compact_wqe", compact_wqe,
                 "Send WQEs cross PCIe at the size of a hardware adapter's");
    table.toggle("option.no_consumer_index", no_consumer_index,
                 "Software learns from CQEs which WQEs are done, so no consumer index is written");
  }
};

}  // namespace pvrdma
