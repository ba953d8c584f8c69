// A workload of your own, written with the verbs API: node 0 walks a linked list in node 1's
// memory with one RDMA READ for each link, while the RTL slice runs in lockstep.

#include <cstdint>
#include <iostream>
#include <optional>

#include "model/core/alarm.h"
#include "rtl/cosim/slice_factory.h"
#include "sim/system/system.h"

namespace {

using namespace pvrdma;
using namespace pvrdma::sim;

struct Link {
  std::uint64_t value;
  std::uint64_t next;  // A remote address, or zero.
};

constexpr std::uint64_t kLinks = 100;

struct Endpoint {
  Endpoint(Host& host, std::uint64_t bytes)
      : context(host.driver()), buffer(host.allocate(bytes)) {}

  Context context;
  Buffer buffer;
  ProtectionDomain pd{context};
  MemoryRegion region{pd, buffer};
  CompletionQueue cq{context, 64};
  QueuePair qp{pd, cq, cq};
};

}  // namespace

int sc_main(int /*argc*/, char* /*argv*/[]) {
  System system({.settings = {{"link.delay", "500ns"}, {"option.wqe_push", "on"}},
                 .make_slice = cosim::slice_factory(cosim::SliceMode::lockstep)});
  Endpoint client(system.host(0), sizeof(Link));
  Endpoint server(system.host(1), kLinks * sizeof(Link));
  connect(client.qp, server.qp);
  for (std::uint64_t i = 1; i <= kLinks; ++i) {
    const std::uint64_t next = i < kLinks ? server.buffer.address(i * sizeof(Link)) : 0;
    server.buffer.store((i - 1) * sizeof(Link), Link{i, next});
  }

  const Time start = now();
  std::uint64_t sum = 0;
  for (std::uint64_t address = server.buffer.address(); address != 0;) {
    client.qp.post_send({.opcode = pvrdma::abi::WrOpcode::rdma_read,
                         .sges = client.region.sge(0, sizeof(Link)),
                         .remote_address = address,
                         .rkey = server.region.rkey()});
    const std::optional<pvrdma::abi::Cqe> cqe = client.cq.wait(now() + kSecond);
    if (!cqe || cqe->status != pvrdma::abi::WcStatus::success) return 1;
    const auto link = client.buffer.load<Link>(0);
    sum += link.value;
    address = link.next;
  }
  std::cout << "The list adds up to " << sum << ", at " << to_ns(now() - start) / kLinks
            << " ns a link\n";
  return system.monitor().failure() ? 1 : 0;
}
