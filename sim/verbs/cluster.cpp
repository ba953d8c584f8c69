#include "sim/verbs/cluster.h"

#include "sim/system/system.h"

namespace pvrdma::verbs {

Cluster::Cluster(Reports& reports, const ClusterConfig& config)
    : system_(std::make_unique<sim::System>(sim::SystemConfig{.settings = config.settings,
                                                              .nodes = config.nodes,
                                                              .seed = config.seed,
                                                              .make_slice = config.slice,
                                                              .monitor = &reports.monitor()})) {}

Cluster::~Cluster() = default;

}  // namespace pvrdma::verbs
