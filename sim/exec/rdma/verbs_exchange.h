#pragma once

#include <rdma/ib_user_verbs.h>

#include <cerrno>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/exec/rdma/verbs_file.h"

namespace pvrdma::exec {

/// One command and its response. In both, the provider's part follows the core's.
struct VerbsFile::Exchange {
  std::uint32_t command = 0;
  std::size_t size = 0;  ///< Of the write.
  std::size_t room = 0;  ///< For the response, whose address starts the request.
  std::vector<std::uint8_t> request;
  std::size_t read_so_far = 0;
  std::vector<std::uint8_t> response;
  std::shared_ptr<EventFile> channel;  ///< That the request names.
  /// The program gets a descriptor for it, with which the response starts.
  std::shared_ptr<EventFile> to_open;
  int error = 0;

  template <typename Part>
  Part take() {
    fail_unless(request.size() - read_so_far >= sizeof(Part), ENOSPC);
    read_so_far += sizeof(Part);
    return abi::load<Part>(std::span(request).subspan(read_so_far - sizeof(Part)));
  }
  template <typename Part>
  void give(const Part& part) {
    response.insert(response.end(), abi::bytes_of(part).begin(), abi::bytes_of(part).end());
  }
};

/// Memory that a program has registered, and the buffer of its host that stands for it on the bus.
struct VerbsFile::Region {
  Region(std::shared_ptr<sim::ProtectionDomain> domain, const std::shared_ptr<AddressSpace>& space,
         const ib_uverbs_reg_mr& request, TrafficLog& log);

  std::shared_ptr<sim::ProtectionDomain> pd;
  PinnedPages pages;
  sim::Buffer on_bus;
  sim::MemoryRegion region;
};

/// Throws CallError with EINVAL.
template <typename Object>
std::shared_ptr<Object> object_in(const std::map<std::uint32_t, std::shared_ptr<Object>>& table,
                                  std::uint32_t handle) {
  fail_unless(table.contains(handle), EINVAL);
  return table.at(handle);
}

}  // namespace pvrdma::exec
