#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/core/time.h"
#include "sim/workload/load_shape.h"

namespace pvrdma::sim {

enum class Transport : std::uint8_t { rc, ud };
enum class AtomicKind : std::uint8_t { fetch_add, compare_swap };
enum class DmaDirection : std::uint8_t { read, write };

/// A test in the manner of perftest, from node 0 to node 1. What is left out takes its default.
struct TestSpec {
  std::string name;                          ///< One of test_names(), perhaps after "ib_".
  std::vector<std::uint64_t> sizes;          ///< -s; several run one after another.
  bool all_sizes = false;                    ///< -a
  std::optional<std::uint64_t> iterations;   ///< -n
  std::optional<Time> duration;              ///< -D
  Transport transport = Transport::rc;       ///< -c
  std::optional<std::uint64_t> mtu;          ///< -m
  std::optional<std::uint64_t> qps;          ///< -q
  std::optional<std::uint64_t> tx_depth;     ///< -t
  std::optional<std::uint64_t> rx_depth;     ///< -r
  std::optional<std::uint64_t> post_list;    ///< -l
  std::optional<std::uint64_t> cq_mod;       ///< -Q
  std::optional<std::uint64_t> outstanding;  ///< -o
  std::optional<std::uint64_t> inline_size;  ///< -I
  std::optional<AtomicKind> atomic;          ///< -A
  std::optional<std::uint64_t> qp_timeout;   ///< -u
  bool events = false;                       ///< -e
  bool bidirectional = false;                ///< -b
  bool loopback = false;                     ///< Both ends on node 0.
  std::optional<DmaDirection> direction;     ///< Of dma_bw; read unless given.
  /// Requests per QP before measuring begins. By default enough to fill the caches.
  std::optional<std::uint64_t> warmup;
  bool reversed = false;  ///< From node 1 to node 0.
  /// The values are those that a measurement ran with, so none is lowered as perftest would.
  bool exact = false;
  LoadShape shape;
};

const std::vector<std::string>& test_names();
/// The name without "ib_", if it is that of a test.
std::optional<std::string> find_test(std::string_view name);

}  // namespace pvrdma::sim
