#include <algorithm>

#include "sim/workload/scenario.h"
#include "sim/workload/test_spec.h"

namespace pvrdma::sim {

const std::vector<std::string>& test_names() {
  static const std::vector<std::string> names{"send_lat", "write_lat", "read_lat", "atomic_lat",
                                              "send_bw",  "write_bw",  "read_bw",  "atomic_bw",
                                              "dma_lat",  "dma_bw"};
  return names;
}

std::optional<std::string> find_test(std::string_view name) {
  if (name.starts_with("ib_")) name.remove_prefix(3);
  if (std::ranges::find(test_names(), name) == test_names().end()) return std::nullopt;
  return std::string(name);
}

const std::vector<std::string>& access_names() {
  static const std::vector<std::string> names{"sequential", "uniform", "zipf"};
  return names;
}

const std::vector<std::string>& Collective::op_names() {
  static const std::vector<std::string> names{"allreduce", "allgather", "reduce_scatter",
                                              "alltoall", "broadcast"};
  return names;
}

const std::vector<std::string>& Collective::algorithm_names() {
  static const std::vector<std::string> names{"ring", "tree"};
  return names;
}

const std::vector<std::string>& verb_names() {
  static const std::vector<std::string> names{"send", "write", "read", "fetch_add", "compare_swap"};
  return names;
}

}  // namespace pvrdma::sim
