#include "sim/verbs/cluster.h"

#include <systemc>

#include "sim/verbs/cluster_state.h"

// SystemC's library needs one to link, even if the program has its own main() and never calls it.
[[gnu::weak]] int sc_main(int /*argc*/, char* /*argv*/[]) {
  SC_REPORT_ERROR("pvrdma/no_main", "the program defines neither sc_main() nor main()");
  return 1;
}

namespace pvrdma::verbs {

Cluster::Cluster(Reports& reports, const ClusterConfig& config)
    : state_(std::make_unique<State>(reports, config)) {}

Cluster::~Cluster() = default;

}  // namespace pvrdma::verbs
