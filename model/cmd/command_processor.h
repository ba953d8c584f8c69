#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <systemc>
#include <utility>
#include <vector>

#include "model/abi/shared_region.h"
#include "model/cmd/command.h"
#include "model/core/alarm.h"
#include "model/dma/directory_reader.h"
#include "model/pci/interrupts.h"
#include "model/pci/registers.h"

namespace pvrdma {

/// Serves the shared-region handshake, CTL and commands. Each ends only when all that it set going
/// or stopped has left the slice and the DMA engine, since the driver may then free the memory.
class CommandProcessor : public sc_core::sc_module, public ControlPlane {
 public:
  CommandProcessor(const sc_core::sc_module_name& name, Device device, DmaEngine& dma,
                   DirectoryReader& directories, Interrupts& interrupts);

  void set_shared_region(std::uint64_t address, Done done) override;
  void control(std::uint32_t value, Done done) override;
  void execute_command(Done done) override;

 private:
  using Step = std::function<void()>;

  void begin(std::string_view name, Done done);
  void drop_everything(std::uint32_t version);
  void on_shared_region(std::uint64_t address, const DmaResult& result);
  void activate();
  void start_rings(const std::vector<std::uint64_t>& async_pages);
  void on_request(const DmaResult& result);
  void run_handler();
  void read_pages(std::uint64_t directory, std::uint32_t count, const Command::Continuation& then,
                  const Step& otherwise);
  void respond();
  void write_back(const char* place, std::uint64_t address, std::span<const std::uint8_t> bytes);
  /// Waits for the slice, then for DMA.
  void settle(Step then);
  Alarm& next(Step step);
  void finish();

  Device device_;
  DmaEngine& dma_;
  DirectoryReader& directories_;
  Interrupts& interrupts_;
  abi::SharedRegion region_{};
  bool has_region_ = false;
  bool active_ = false;

  Command command_;
  std::string_view name_;
  Done done_;
  Step step_;
  Alarm alarm_{[this] { std::exchange(step_, {})(); }};
  Count commands_;
  Signal command_signal_;
};

}  // namespace pvrdma
