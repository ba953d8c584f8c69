#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "model/objects/device_params.h"
#include "model/objects/gid_table.h"
#include "model/objects/handle_table.h"
#include "model/objects/objects.h"

namespace pvrdma {

/// Everything that a driver has created.
class ObjectTables {
 public:
  /// `version` is the one that device and driver have agreed on.
  ObjectTables(const DeviceParams& params, std::uint32_t version);

  HandleTable<UserContext> contexts;
  HandleTable<ProtectionDomain> pds;
  HandleTable<MemoryRegion> mrs;
  HandleTable<CompletionQueue> cqs;
  HandleTable<SharedReceiveQueue> srqs;
  GidTable gids;

  std::uint32_t version() const { return version_; }
  const HandleTable<QueuePair>& qps() const { return qps_; }
  /// Gives it a handle and a number. There must be room, and only one GSI QP.
  QueuePair& add_qp(abi::QpType type);
  void erase_qp(const QueuePair& qp);
  QueuePair* qp_by_number(std::uint32_t qpn) const;
  std::vector<QueuePair*> users_of(const CompletionQueue& cq) const;
  std::vector<QueuePair*> users_of(const SharedReceiveQueue& srq) const;
  /// The region that a key indexes, whatever its tag.
  MemoryRegion* mr_by_key(std::uint32_t key) const { return mrs.find(key >> 8); }
  /// The context must exist.
  std::uint32_t uar_page_of(std::uint32_t context) const {
    return context == kKernelContext ? 0 : contexts.find(context)->uar_page;
  }

 private:
  std::uint32_t next_free_qpn();

  std::uint32_t version_;
  HandleTable<QueuePair> qps_;
  std::unordered_map<std::uint32_t, QueuePair*> by_number_;
  mutable QueuePair* last_found_ = nullptr;  ///< Packets come in runs.
  std::uint32_t next_qpn_;
};

}  // namespace pvrdma
