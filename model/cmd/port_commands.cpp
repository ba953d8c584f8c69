#include <array>
#include <cstdint>
#include <limits>

#include "model/abi/shared_region.h"
#include "model/cmd/handlers.h"

namespace pvrdma::handlers {
namespace {

struct WidthAndSpeed {
  std::uint8_t width = 0;
  std::uint8_t speed = 0;
};

/// The verbs state a rate as InfiniBand's codes for a number of lanes and for the speed of one.
/// PVRDMA has no names for 2X, HDR and NDR, but Linux passes the codes on as they are.
WidthAndSpeed nearest_width_and_speed(std::uint64_t rate) {
  struct Code {
    std::uint8_t code;
    std::uint64_t value;
  };
  constexpr std::uint64_t kMbps = 1'000'000;
  constexpr auto kLanes = std::to_array<Code>({{1, 1}, {16, 2}, {2, 4}, {4, 8}, {8, 12}});
  // EDR, QDR, FDR, DDR, SDR, HDR and NDR. The first wins a tie, so that 100 Gb/s is 4X EDR.
  constexpr auto kLaneMbps = std::to_array<Code>({{32, 25'000},
                                                  {4, 10'000},
                                                  {16, 14'000},
                                                  {2, 5'000},
                                                  {1, 2'500},
                                                  {64, 50'000},
                                                  {128, 100'000}});
  WidthAndSpeed nearest;
  std::uint64_t least_error = std::numeric_limits<std::uint64_t>::max();
  for (const Code& speed : kLaneMbps) {
    for (const Code& width : kLanes) {
      const std::uint64_t stated = width.value * speed.value * kMbps;
      const std::uint64_t error = stated > rate ? stated - rate : rate - stated;
      if (error >= least_error) continue;
      least_error = error;
      nearest = {width.code, speed.code};
    }
  }
  return nearest;
}

}  // namespace

void query_port(Device& device, Command& command) {
  if (!command.in_range("port_num", command.request<abi::CmdQueryPort>().port_num, 1, 1)) return;
  constexpr std::uint32_t kCmSupported = 1U << 16;
  constexpr std::uint8_t kLinkUp = 5;
  const WidthAndSpeed link = nearest_width_and_speed(device.port_rate);
  abi::RespQueryPort response{
      .attrs = {.state = abi::kPortActive,
                .max_mtu = abi::mtu_code(roce::kMaxMtu),
                .active_mtu = abi::mtu_code(static_cast<std::uint32_t>(device.params.mtu)),
                .gid_tbl_len = static_cast<std::uint32_t>(device.params.gids),
                .port_cap_flags = kCmSupported,
                .max_msg_sz = kMaxMessageSize,
                .pkey_tbl_len = 1,
                .max_vl_num = 1,
                .active_width = link.width,
                .active_speed = link.speed,
                .phys_state = kLinkUp}};
  device.engine.count_violations(response.attrs);
  command.respond(response);
}

void query_pkey(Device& /*device*/, Command& command) {
  const auto request = command.request<abi::CmdQueryPkey>();
  command.in_range("port_num", request.port_num, 1, 1);
  if (command.in_range("index", request.index, 0, 0))
    command.respond(abi::RespQueryPkey{.pkey = abi::kDefaultPkey});
}

void create_bind(Device& device, Command& command) {
  const auto request = command.request<abi::CmdCreateBind>();
  GidTable& gids = device.objects.gids;
  const std::uint8_t offered = gids.roce_v1() ? abi::kGidTypeRoceV1 : abi::kGidTypeRoceV2;
  // Drivers from before version 18 leave the type zero.
  const bool untyped = request.gid_type == 0 && device.objects.version() < abi::kRoceV2Version;
  command.in_range("index", request.index, 0, device.params.gids - 1, "device.gids");
  if (command.require(untyped || request.gid_type == offered, "gid_type is {}; it must be {}",
                      request.gid_type, offered)) {
    gids.bind(request.index, request.new_gid);
  }
}

void destroy_bind(Device& device, Command& command) {
  const auto request = command.request<abi::CmdDestroyBind>();
  if (command.in_range("index", request.index, 0, device.params.gids - 1, "device.gids"))
    device.objects.gids.unbind(request.index);
}

}  // namespace pvrdma::handlers
