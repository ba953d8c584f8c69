#include "sim/host/driver.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <stdexcept>

#include "sim/host/stepping.h"

namespace pvrdma::sim {
namespace {

constexpr Time kCommandTimeout = 10 * kSecond;

void require_of_device(bool holds, const char* what) {
  if (!holds) throw DeviceError(fmt::format("probe: {}", what));
}

/// While it lives, it hears why one node's device refuses a command.
class RefusalListener : private Observer {
 public:
  RefusalListener(const Scope& node, std::string& refusal) : node_(node), refusal_(refusal) {
    node_.monitor().subscribe(*this, 0);
  }
  ~RefusalListener() override { node_.monitor().unsubscribe(*this); }
  RefusalListener(const RefusalListener&) = delete;
  RefusalListener& operator=(const RefusalListener&) = delete;

 private:
  void on_diagnostic(const Diagnostic& diagnostic) override {
    if (diagnostic.component == node_.name() && diagnostic.name == "command_failed")
      refusal_ = diagnostic.message;
  }

  const Scope& node_;
  std::string& refusal_;
};

abi::Gid link_local_gid(const abi::Mac& mac) {
  const auto first = static_cast<std::uint8_t>(mac[0] ^ 2);
  return {0xFE, 0x80, 0, 0, 0, 0, 0, 0, first, mac[1], mac[2], 0xFF, 0xFE, mac[3], mac[4], mac[5]};
}

abi::Gid ipv4_gid(const abi::Mac& mac) {
  return {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, 10, mac[3], mac[4], mac[5]};
}

}  // namespace

Driver::Driver(Machine& machine, const abi::Mac& mac) : machine_(machine), mac_(mac) {}

void Driver::probe(const ProbeOptions& options) {
  abandon();
  require_of_device(machine_.port.read_config(0) == (abi::kDeviceId << 16 | abi::kVendorId),
                    "the function is not a PVRDMA adapter");
  pci_.enumerate();
  require_of_device(pci_.bar(abi::kMsixBar).size != 0 && pci_.bar(abi::kRegisterBar).size != 0,
                    "BAR0 and BAR1 must be memory BARs");
  version_ = std::min(read(abi::Register::version), options.driver_version);

  share_region(options.driver_version);
  require_of_device(caps_.mode == 0, "the device is not in RoCE mode");
  require_of_device(caps_.gid_types == abi::kGidTypeRoceV1 ||
                        (caps_.gid_types == abi::kGidTypeRoceV2 && version_ >= abi::kRoceV2Version),
                    "the device must offer one RoCE version that its own version allows");
  msix_ = options.msix && pci_.enable_msix(abi::kVectors);
  require_of_device(std::has_single_bit(caps_.max_uar), "max_uar must be a power of two");
  uar_in_use_.assign(caps_.max_uar, false);
  uar_in_use_[0] = true;
  gids_.assign(caps_.gid_tbl_len, {});

  write(abi::Register::imr, 0);
  require_of_device(control(abi::Control::activate) == 0, "the device refused ACTIVATE");
  register_port();
}

void Driver::share_region(std::uint32_t driver_version) {
  constexpr std::uint64_t kLinux64 = 2 | 1 << 2 | 1 << 6;
  interrupts_.clear();
  shared_region_.store(0, abi::SharedRegion{.driver_version = driver_version,
                                            .gos_info = kLinux64,
                                            .cmd_slot_dma = command_slot_.bus_address(),
                                            .resp_slot_dma = response_slot_.bus_address(),
                                            .async_ring_pages = interrupts_.async_ring().info(),
                                            .cq_ring_pages = interrupts_.cq_ring().info(),
                                            .uar_pfn64 = uar_address(0) >> abi::kPageShift});
  write(abi::Register::dsr_low, static_cast<std::uint32_t>(shared_region_.bus_address()));
  write(abi::Register::dsr_high, static_cast<std::uint32_t>(shared_region_.bus_address() >> 32));
  caps_ = shared_region_.load<abi::SharedRegion>(0).caps;
}

void Driver::register_port() {
  const abi::PortAttr port = query_port();
  active_mtu_ = abi::mtu_bytes(port.active_mtu);
  for (std::uint16_t index = 0; index < port.pkey_tbl_len; ++index) {
    command(abi::Command::query_pkey,
            abi::CmdQueryPkey{.port_num = 1, .index = static_cast<std::uint8_t>(index)});
  }
  bind_gid(kLinkLocalGid, link_local_gid(mac_));
  bind_gid(kIpv4Gid, ipv4_gid(mac_));
}

void Driver::remove() {
  cpu_.settle();
  abandon();
  write(abi::Register::imr, ~0U);
  pci_.disable_msix();
  write(abi::Register::ctl, static_cast<std::uint32_t>(abi::Control::reset));
}

std::uint32_t Driver::control(abi::Control control) {
  write(abi::Register::ctl, static_cast<std::uint32_t>(control));
  return read(abi::Register::err);
}

Driver::Reply Driver::raw_command(std::span<const std::uint8_t> request) {
  cpu_.settle();
  const std::lock_guard lock(command_mutex_);
  command_slot_.write(0, request);
  const std::uint64_t handled = interrupts_.handled(abi::Vector::response);
  Reply reply;
  {
    const RefusalListener listener(machine_.scope, reply.refusal);
    write(abi::Register::request, 0);
  }
  reply.err = read(abi::Register::err);
  if (reply.err == 0 && abi::driver_waits_for(abi::load<abi::CmdHeader>(request).cmd) &&
      !await_response(handled)) {
    throw DeviceError("the response interrupt of a command never came");
  }
  machine_.memory.read(response_slot_.address(), reply.response);
  return reply;
}

bool Driver::await_response(std::uint64_t handled_before) {
  if (msix_) {
    return run_until([&] { return interrupts_.handled(abi::Vector::response) != handled_before; },
                     kCommandTimeout);
  }
  if (!run_until([this] { return machine_.intx.read(); }, kCommandTimeout)) return false;
  run_for(machine_.params.cpu.interrupt_latency);
  return read(abi::Register::icr) == 1;
}

void Driver::check(abi::Command code, const Reply& reply) const {
  const auto number = static_cast<std::uint32_t>(code);
  const std::string_view name = abi::kCommandNames.at(number);
  if (reply.err != 0)
    throw DeviceError(fmt::format("{}: {}", machine_.scope.name(), reply.refusal));
  if (!abi::driver_waits_for(code)) return;
  const auto header = abi::load<abi::RespHeader>(reply.response);
  if (header.ack != abi::kResponseBase + number || header.err != 0) {
    throw DeviceError(
        fmt::format("{} was answered with ack {:#x}, err {}", name, header.ack, header.err));
  }
}

void Driver::refuse(abi::Command code, std::string_view reason) const {
  throw DeviceError(fmt::format("{}: {}: {}", machine_.scope.name(),
                                abi::kCommandNames.at(static_cast<std::uint32_t>(code)), reason));
}

void Driver::check_limit(abi::Command code, std::string_view field, std::uint64_t value,
                         std::uint64_t limit, std::string_view source) const {
  if (value > limit)
    refuse(code, fmt::format("{} is {}; it must be at most {} ({})", field, value, limit, source));
}

abi::PortAttr Driver::query_port() {
  return command<abi::RespQueryPort>(abi::Command::query_port, abi::CmdQueryPort{.port_num = 1})
      .attrs;
}

void Driver::bind_gid(std::uint32_t index, const abi::Gid& gid) {
  command(
      abi::Command::create_bind,
      abi::CmdCreateBind{
          .mtu = 1024, .vlan = 0xFFF, .index = index, .new_gid = gid, .gid_type = caps_.gid_types});
  gids_.at(index) = gid;
}

void Driver::unbind_gid(std::uint32_t index) {
  command(abi::Command::destroy_bind, abi::CmdDestroyBind{.index = index, .dest_gid = gid(index)});
  gids_[index] = {};
}

const abi::Gid& Driver::gid(std::uint32_t index) const {
  if (index >= gids_.size()) {
    throw std::out_of_range(
        fmt::format("gid_index is {}; it must be below {} (device.gids)", index, gids_.size()));
  }
  return gids_[index];
}

std::uint32_t Driver::take_uar_page() {
  const auto page = std::find(uar_in_use_.begin(), uar_in_use_.end(), false);
  if (page == uar_in_use_.end()) {
    refuse(abi::Command::create_uc,
           fmt::format("the limit device.max_uar of {} is reached", caps_.max_uar));
  }
  *page = true;
  return static_cast<std::uint32_t>(page - uar_in_use_.begin());
}

}  // namespace pvrdma::sim
