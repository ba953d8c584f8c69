#include "model/objects/gid_table.h"

#include <algorithm>

#include "model/roce/source_port.h"

namespace pvrdma {

const abi::Gid* GidTable::at(std::uint32_t index) const {
  const auto found = std::ranges::find(bound_, index, &Entry::index);
  return found == bound_.end() ? nullptr : &found->gid;
}

void GidTable::bind(std::uint32_t index, const abi::Gid& gid) {
  unbind(index);
  bound_.push_back({index, gid});
}

void GidTable::unbind(std::uint32_t index) {
  std::erase_if(bound_, [index](const Entry& entry) { return entry.index == index; });
}

bool GidTable::is_local(const abi::Gid& gid) const {
  return std::ranges::any_of(bound_,
                             [&](const Entry& entry) { return roce::same(entry.gid, gid); });
}

std::optional<roce::Route> GidTable::route(const abi::GlobalRoute& to, const abi::Mac& own_mac,
                                           const abi::Mac& next_hop,
                                           std::uint32_t source_qpn) const {
  const abi::Gid* source = at(to.sgid_index);
  if (source == nullptr) return std::nullopt;
  const bool ipv4 = roce::is_ipv4(to.dgid);
  if (!roce_v1_ && ipv4 != roce::is_ipv4(*source)) return std::nullopt;

  roce::Route route;
  route.encapsulation = ipv4 ? roce::Encapsulation::ipv4 : roce::Encapsulation::ipv6;
  if (roce_v1_) route.encapsulation = roce::Encapsulation::v1;
  route.source_mac = own_mac;
  route.destination_mac = is_local(to.dgid) ? own_mac : next_hop;
  route.source = *source;
  route.destination = to.dgid;
  route.traffic_class = to.traffic_class;
  if (to.hop_limit != 0) route.hop_limit = to.hop_limit;
  route.flow_label = to.flow_label;
  route.source_port = roce::source_port_of(source_qpn);
  return route;
}

}  // namespace pvrdma
