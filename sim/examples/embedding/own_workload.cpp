// A workload of your own, written with the verbs API: node 0 walks a linked list in node 1's
// memory with one RDMA READ for each link, while the RTL slice runs in lockstep. An argument names
// a wave file.

#include <cstdint>
#include <iostream>
#include <optional>

#include "rtl/cosim/slice_factory.h"
#include "sim/verbs/verbs.h"
#include "waves/recorder.h"

namespace {

using namespace pvrdma;
using namespace pvrdma::verbs;

struct Link {
  std::uint64_t value;
  std::uint64_t next;  // A remote address, or zero.
};

constexpr std::uint64_t kLinks = 100;

struct Endpoint {
  Endpoint(Cluster& cluster, std::uint32_t node, std::uint64_t bytes)
      : process(cluster, node), memory(process, bytes) {}

  Process process;
  MemoryRegion memory;
  CompletionQueue cq{process, 64};
  QueuePair qp{process, cq};
};

}  // namespace

int sc_main(int argc, char* argv[]) {
  Reports reports;
  std::optional<waves::Recorder> recorder;
  if (argc > 1) recorder.emplace("recorder", reports, waves::WaveOptions{.path = argv[1]});
  Cluster cluster(reports,
                  {.settings = {{"link.delay", "500ns"}, {"option.wqe_push", "on"}},
                   .slice = cosim::slice_factory(cosim::SliceMode::lockstep,
                                                 recorder ? recorder->writer() : nullptr)});
  Endpoint client(cluster, 0, sizeof(Link));
  Endpoint server(cluster, 1, kLinks * sizeof(Link));
  client.qp.connect(server.qp.address());
  server.qp.connect(client.qp.address());
  for (std::uint64_t i = 1; i <= kLinks; ++i) {
    const std::uint64_t next = i < kLinks ? server.memory.address(i * sizeof(Link)) : 0;
    server.memory.store((i - 1) * sizeof(Link), Link{i, next});
  }

  const Time start = client.process.time();
  std::uint64_t sum = 0;
  for (std::uint64_t address = server.memory.address(); address != 0;) {
    client.qp.post_send({.opcode = pvrdma::abi::WrOpcode::rdma_read,
                         .sges = client.memory.sge(0, sizeof(Link)),
                         .remote_address = address,
                         .rkey = server.memory.rkey()});
    const std::optional<pvrdma::abi::Cqe> cqe = client.cq.wait(kSecond);
    if (!cqe || cqe->status != pvrdma::abi::WcStatus::success) return 1;
    const auto link = client.memory.load<Link>(0);
    sum += link.value;
    address = link.next;
  }
  std::cout << "The list adds up to " << sum << ", at "
            << to_ns(client.process.time() - start) / kLinks << " ns a link\n";
  return reports.failure() ? 1 : 0;
}
