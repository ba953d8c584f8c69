#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/abi/attributes.h"
#include "model/roce/packet.h"

namespace pvrdma {

/// The port's addresses: the sources it may use, and the destinations that are its own.
class GidTable {
 public:
  explicit GidTable(bool roce_v1) : roce_v1_(roce_v1) {}

  bool roce_v1() const { return roce_v1_; }
  /// Null if the entry is empty.
  const abi::Gid* at(std::uint32_t index) const;
  void bind(std::uint32_t index, const abi::Gid& gid);
  void unbind(std::uint32_t index);
  bool is_local(const abi::Gid& gid) const;

  /// Nothing if the source entry is empty, or is not of the destination's IP version.
  std::optional<roce::Route> route(const abi::GlobalRoute& to, const abi::Mac& own_mac,
                                   const abi::Mac& next_hop, std::uint32_t source_qpn) const;

 private:
  struct Entry {
    std::uint32_t index;
    abi::Gid gid;
  };

  bool roce_v1_;
  std::vector<Entry> bound_;
};

}  // namespace pvrdma
