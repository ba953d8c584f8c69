// The reports of `pvrdma-sim run` for a workload of your own: node 0 appends to a log on node 1,
// with an atomic to reserve each record's place and a WRITE to fill it. It writes append.json and
// append.html. Usage: profiled_workload [PRESET]

#include <cstdint>
#include <fstream>
#include <iostream>
#include <optional>
#include <stdexcept>

#include "sim/tools/profiler.h"
#include "sim/verbs/verbs.h"

namespace {

using namespace pvrdma;
using namespace pvrdma::verbs;

constexpr std::uint32_t kRecord = 256;
constexpr int kWarmup = 10;
constexpr int kAppends = 1000;

struct Endpoint {
  Endpoint(Cluster& cluster, std::uint32_t node) : process(cluster, node) {}

  void perform(const SendRequest& request) {
    qp.post_send(request);
    const std::optional<pvrdma::abi::Cqe> cqe = cq.wait(kSecond);
    if (!cqe || cqe->status != pvrdma::abi::WcStatus::success)
      throw std::runtime_error("a request failed");
  }

  Process process;
  MemoryRegion tail{process, sizeof(std::uint64_t)};
  MemoryRegion log{process, std::uint64_t{kWarmup + kAppends} * kRecord};
  CompletionQueue cq{process, 64};
  QueuePair qp{process, cq};
};

}  // namespace

int sc_main(int argc, char* argv[]) {
  const PresetSettings preset(argc > 1 ? argv[1] : "pvrdma");
  Reports reports;
  Cluster cluster(reports, {.settings = preset.cluster()});
  Profiler profiler(cluster, "append", preset);
  Endpoint client(cluster, 0);
  Endpoint server(cluster, 1);
  client.qp.connect(server.qp.address());
  server.qp.connect(client.qp.address());

  for (int i = 0; i < kWarmup + kAppends; ++i) {
    if (i == kWarmup) profiler.restart();
    client.perform({.opcode = pvrdma::abi::WrOpcode::atomic_fetch_and_add,
                    .sges = client.tail.sge(0, sizeof(std::uint64_t)),
                    .remote_address = server.tail.address(),
                    .rkey = server.tail.rkey(),
                    .compare_add = kRecord});
    client.perform({.opcode = pvrdma::abi::WrOpcode::rdma_write,
                    .sges = client.log.sge(0, kRecord),
                    .remote_address = server.log.address(client.tail.load<std::uint64_t>(0)),
                    .rkey = server.log.rkey()});
  }
  std::cout << profiler.text();
  std::ofstream("append.json") << profiler.json();
  std::ofstream("append.html") << profiler.html();
  return 0;
}
