#include "sim/host/host.h"

#include <vector>

namespace pvrdma::sim {

/// QP1 as the RDMA core builds it. Connections are made out of band, so nothing reads it.
class Host::ManagementQp {
 public:
  explicit ManagementQp(Driver& driver)
      : kernel_(driver, Owner::kernel),
        datagrams_(driver.machine().memory, std::uint64_t{kReceives} * kDatagramStride) {
    qp_.connect();
    cq_.arm();
    std::vector<ReceiveRequest> receives;
    receives.reserve(kReceives);
    for (std::uint64_t id = 0; id < kReceives; ++id) {
      receives.push_back(
          {id, all_memory_.sge(datagrams_.bus_address(id * kDatagramStride), kDatagramSize)});
    }
    qp_.post_recv(receives);
    driver.cpu().settle();
  }

 private:
  static constexpr std::uint32_t kReceives = 512;
  static constexpr std::uint32_t kDatagramSize = abi::kGrhSize + 256;
  static constexpr std::uint32_t kDatagramStride = 512;

  Context kernel_;
  Buffer datagrams_;
  ProtectionDomain pd_{kernel_};
  MemoryRegion all_memory_ = MemoryRegion::dma(pd_);
  CompletionQueue cq_{kernel_, 1024};
  QueuePair qp_{pd_,
                cq_,
                cq_,
                {.type = abi::QpType::gsi,
                 .send_depth = 128,
                 .recv_depth = kReceives,
                 .send_sges = 2,
                 .signal_all = true}};
};

Host::Host(const char* name, const HostParams& params, const Scope& scope, const abi::Mac& mac)
    : machine_(name, params, scope), driver_(machine_, mac) {}

Host::~Host() { driver_.abandon(); }

void Host::probe(const ProbeOptions& options) {
  driver_.probe(options);
  management_ = options.gsi ? std::make_unique<ManagementQp>(driver_) : nullptr;
}

void Host::remove() {
  management_.reset();
  driver_.remove();
}

}  // namespace pvrdma::sim
