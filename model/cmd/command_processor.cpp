#include "model/cmd/command_processor.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "model/cmd/capabilities.h"
#include "model/cmd/handlers.h"

namespace pvrdma {
namespace {

using Handler = void (*)(Device&, Command&);

// By abi::Command.
constexpr auto kHandlers = std::to_array<Handler>(
    {handlers::query_port,   handlers::query_pkey, handlers::create_pd,  handlers::destroy_pd,
     handlers::create_mr,    handlers::destroy_mr, handlers::create_cq,  handlers::resize_cq,
     handlers::destroy_cq,   handlers::create_qp,  handlers::modify_qp,  handlers::query_qp,
     handlers::destroy_qp,   handlers::create_uc,  handlers::destroy_uc, handlers::create_bind,
     handlers::destroy_bind, handlers::create_srq, handlers::modify_srq, handlers::query_srq,
     handlers::destroy_srq});

constexpr auto kCommandLabels = idle_or(abi::kCommandNames);

/// Linux uses 4.
constexpr std::uint32_t kMaxDeviceRingPages = abi::kTableEntries;

bool check_within_page(Command& command, std::string_view field, std::uint64_t address,
                       std::uint32_t size) {
  return command.require(address != 0 && address % abi::kPageSize + size <= abi::kPageSize,
                         "{} is {:#x}; it must be nonzero, with its {} bytes inside one page",
                         field, address, size);
}

HostRing make_device_ring(const std::vector<std::uint64_t>& pages, std::uint32_t entry_size) {
  return make_ring(pages, 1, abi::kRxProducerOffset,
                   abi::device_ring_entries(static_cast<std::uint32_t>(pages.size()), entry_size),
                   entry_size);
}

}  // namespace

CommandProcessor::CommandProcessor(const sc_core::sc_module_name& name, Device device)
    : sc_module(name),
      interrupts(device.scope),
      device_(device),
      register_file_(device.scope, static_cast<std::uint32_t>(device.params.version), device.mac,
                     interrupts, *this),
      directories_(dma, device.scope),
      commands_(device_.scope, "cmd.commands"),
      command_signal_(device_.scope.signal("cmd.command", 5, kCommandLabels)) {
  SC_METHOD(on_reset);
  sensitive << reset.pos();
  dont_initialize();
}

// The objects stay until a command in progress has let go of them.
void CommandProcessor::on_reset() {
  registers.reset();
  if (registers.reset_is_pending()) device_.engine.reset();
}

bool CommandProcessor::abandon_if_reset() {
  if (!registers.reset_is_pending()) return false;
  command_ = {};
  finish();
  return true;
}

void CommandProcessor::begin(std::string_view name, Done done) {
  command_ = {};
  name_ = name;
  done_ = std::move(done);
}

void CommandProcessor::drop_everything(std::uint32_t version) {
  device_.engine.reset();
  device_.objects = ObjectTables(device_.params, version);
  interrupts.reset();
  has_region_ = active_ = false;
}

// A driver that fails to probe, or reboots, writes no RESET, so a new region implies one.
void CommandProcessor::set_shared_region(std::uint64_t address, Done done) {
  begin("DSRHIGH", std::move(done));
  drop_everything(static_cast<std::uint32_t>(device_.params.version));
  if (!check_within_page(command_, "the shared region's address", address,
                         sizeof(abi::SharedRegion))) {
    settle([this] { finish(); });
    return;
  }
  dma.fetch(DmaPurpose::command, address, offsetof(abi::SharedRegion, caps),
            [this, address](const DmaResult& result) { on_shared_region(address, result); });
}

void CommandProcessor::on_shared_region(std::uint64_t address, const DmaResult& result) {
  if (abandon_if_reset()) return;
  if (result.ok) {
    region_ = abi::load<abi::SharedRegion>(result.data);
    has_region_ = true;
    const std::uint32_t version =
        std::min(static_cast<std::uint32_t>(device_.params.version), region_.driver_version);
    device_.objects = ObjectTables(device_.params, version);
    device_.first_uar_frame = version < abi::kPpn64Version
                                  ? static_cast<std::uint32_t>(region_.uar_pfn64)
                                  : region_.uar_pfn64;
    write_back("the shared region", address + offsetof(abi::SharedRegion, caps),
               abi::bytes_of(capabilities_of(device_)));
  } else {
    command_.fail(DeviceError::bad_address,
                  fmt::format("the shared region at {:#x} cannot be read", address));
  }
  settle([this] { finish(); });
}

void CommandProcessor::control(std::uint32_t value, Done done) {
  begin("CTL", std::move(done));
  switch (static_cast<abi::Control>(value)) {
    case abi::Control::activate:
      device_.engine.set_quiesced(false);
      if (active_) break;
      activate();
      return;
    case abi::Control::unquiesce: device_.engine.set_quiesced(device_.params.ctl1_quiesces); break;
    case abi::Control::reset:
      drop_everything(static_cast<std::uint32_t>(device_.params.version));
      break;
    default:
      command_.in_range("the value", value, 0, static_cast<std::uint32_t>(abi::Control::reset));
  }
  settle([this] { finish(); });
}

void CommandProcessor::activate() {
  const Step end = [this] { finish(); };
  if (!has_region_)
    command_.fail(DeviceError::not_ready,
                  "ACTIVATE needs a shared region; write DSRLOW and DSRHIGH");
  command_.require(region_.driver_version >= abi::kRoceV1Version,
                   "driver_version is {}; it must be at least 17", region_.driver_version);
  check_within_page(command_, "cmd_slot_dma", region_.cmd_slot_dma, abi::kCommandSlotSize);
  check_within_page(command_, "resp_slot_dma", region_.resp_slot_dma, abi::kResponseSlotSize);
  command_.in_range("async_ring_pages.num_pages", region_.async_ring_pages.num_pages, 2,
                    kMaxDeviceRingPages);
  command_.in_range("cq_ring_pages.num_pages", region_.cq_ring_pages.num_pages, 2,
                    kMaxDeviceRingPages);
  command_.page_address("async_ring_pages.pdir_dma", region_.async_ring_pages.pdir_dma);
  command_.page_address("cq_ring_pages.pdir_dma", region_.cq_ring_pages.pdir_dma);
  read_pages(
      region_.async_ring_pages.pdir_dma, region_.async_ring_pages.num_pages,
      [this](const std::vector<std::uint64_t>& pages) { start_rings(pages); }, end);
}

void CommandProcessor::start_rings(const std::vector<std::uint64_t>& async_pages) {
  const auto start = [this, async_pages](const std::vector<std::uint64_t>& cq_pages) {
    device_.engine.attach_event_rings(make_device_ring(async_pages, sizeof(abi::Eqe)),
                                      make_device_ring(cq_pages, sizeof(abi::Cqne)));
    active_ = true;
    finish();
  };
  read_pages(region_.cq_ring_pages.pdir_dma, region_.cq_ring_pages.num_pages, start,
             [this] { finish(); });
}

void CommandProcessor::read_pages(std::uint64_t directory, std::uint32_t count,
                                  const Command::Continuation& then, const Step& otherwise) {
  if (!command_.ok()) {
    otherwise();
    return;
  }
  directories_.read(directory, count, [=, this](std::vector<std::uint64_t> pages) {
    if (abandon_if_reset()) return;
    if (!pages.empty()) {
      then(std::move(pages));
      return;
    }
    command_.fail(
        DeviceError::bad_address,
        fmt::format("pdir_dma {:#x} does not lead to {} good page addresses", directory, count));
    otherwise();
  });
}

void CommandProcessor::execute_command(Done done) {
  begin("REQUEST", std::move(done));
  ++commands_;
  if (!active_) {
    command_.fail(DeviceError::not_ready, "it needs a shared region and ACTIVATE first");
    finish();
    return;
  }
  dma.fetch(DmaPurpose::command, region_.cmd_slot_dma, abi::kCommandSlotSize,
            [this](const DmaResult& result) { on_request(result); });
}

void CommandProcessor::on_request(const DmaResult& result) {
  if (abandon_if_reset()) return;
  command_ = Command(result.data);
  if (!result.ok)
    command_.fail(DeviceError::bad_address,
                  fmt::format("cmd_slot_dma {:#x} cannot be read", region_.cmd_slot_dma));
  const auto code = static_cast<std::uint32_t>(command_.request<abi::CmdHeader>().cmd);
  if (!command_.in_range("cmd", code, 0, kHandlers.size() - 1)) {
    finish();
    return;
  }
  name_ = abi::kCommandNames[code];
  command_signal_.set(code + 1, now());
  next([this] { run_handler(); }).ring_by(now() + device_.params.command_time);
}

void CommandProcessor::run_handler() {
  const Step answer = [this] { settle([this] { respond(); }); };
  kHandlers[static_cast<std::uint32_t>(command_.request<abi::CmdHeader>().cmd)](device_, command_);
  if (!command_.continuation_) {
    answer();
    return;
  }
  const auto go_on = [this, answer](std::vector<std::uint64_t> pages) {
    command_.continuation_(std::move(pages));
    answer();
  };
  read_pages(command_.directory_, command_.page_count_, go_on, answer);
}

void CommandProcessor::respond() {
  const auto request = command_.request<abi::CmdHeader>();
  const abi::RespHeader header{.response = request.response,
                               .ack = abi::kResponseBase + static_cast<std::uint32_t>(request.cmd),
                               .err = static_cast<std::uint8_t>(command_.error())};
  std::ranges::copy(abi::bytes_of(header), command_.response_.begin());
  write_back("resp_slot_dma", region_.resp_slot_dma, command_.response_);
  // INTx could pass the response if it did not wait for it. A late interrupt for a command that
  // nobody waits for would end the next one's wait.
  await_dma([this, awaited = abi::driver_waits_for(request.cmd)] {
    if (awaited && command_.ok()) interrupts.write(abi::Vector::response);
    finish();
  });
}

void CommandProcessor::write_back(const char* place, std::uint64_t address,
                                  std::span<const std::uint8_t> bytes) {
  dma.post(DmaPurpose::command, address, bytes, {}, [this, place, address](const DmaResult&) {
    command_.fail(DeviceError::bad_address,
                  fmt::format("{} cannot be written at {:#x}", place, address));
  });
}

void CommandProcessor::settle(Step then) {
  device_.engine.slice_work().await(next([this, then = std::move(then)] { await_dma(then); }));
}

void CommandProcessor::await_dma(Step then) {
  device_.engine.dma.accesses().await(
      next([this, then = std::move(then)] { dma.accesses().await(next(then)); }));
}

Alarm& CommandProcessor::next(Step step) {
  step_ = std::move(step);
  return alarm_;
}

void CommandProcessor::finish() {
  if (!command_.ok())
    device_.scope.diagnose("command_failed", fmt::format("{}: {}", name_, command_.reason()),
                           now());
  command_signal_.set(0, now());
  std::exchange(done_, {})(command_.error());
}

}  // namespace pvrdma
