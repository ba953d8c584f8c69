#include "model/abi/shared_region.h"
#include "model/cmd/handlers.h"

namespace pvrdma::handlers {

void query_port(Device& device, Command& command) {
  if (!command.in_range("port_num", command.request<abi::CmdQueryPort>().port_num, 1, 1)) return;
  constexpr std::uint32_t kCmSupported = 1U << 16;
  constexpr std::uint8_t kWidth4x = 2;
  constexpr std::uint8_t kSpeedEdr = 32;
  constexpr std::uint8_t kLinkUp = 5;
  abi::RespQueryPort response{
      .attrs = {.state = abi::kPortActive,
                .max_mtu = abi::mtu_code(roce::kMaxMtu),
                .active_mtu = abi::mtu_code(static_cast<std::uint32_t>(device.params.mtu)),
                .gid_tbl_len = static_cast<std::uint32_t>(device.params.gids),
                .port_cap_flags = kCmSupported,
                .max_msg_sz = kMaxMessageSize,
                .pkey_tbl_len = 1,
                .max_vl_num = 1,
                .active_width = kWidth4x,
                .active_speed = kSpeedEdr,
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
  command.in_range("index", request.index, 0, device.params.gids - 1);
  if (command.require(untyped || request.gid_type == offered, "gid_type is {}; it must be {}",
                      request.gid_type, offered)) {
    gids.bind(request.index, request.new_gid);
  }
}

void destroy_bind(Device& device, Command& command) {
  const auto request = command.request<abi::CmdDestroyBind>();
  if (command.in_range("index", request.index, 0, device.params.gids - 1))
    device.objects.gids.unbind(request.index);
}

}  // namespace pvrdma::handlers
