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
#include "model/cmd/interrupts.h"
#include "model/cmd/register_port.h"
#include "model/core/alarm.h"
#include "model/dma/directory_reader.h"
#include "model/dma/dma_port.h"
#include "model/sockets.h"

namespace pvrdma {

/// BAR1, and what its writes set going: the shared-region handshake, CTL and commands. Each ends
/// only when all that it started or stopped has left the slice and the DMA engine, since the driver
/// may then free the memory.
class CommandProcessor : public sc_core::sc_module,
                         public PciSettingsListener,
                         private ControlPlane {
 public:
  RegisterPort registers{register_file_};
  DmaPort dma;
  Interrupts interrupts;
  /// A rising edge stops the QP engine and any command at once, and then drops every object.
  sc_core::sc_in<bool> reset{"reset"};

  SC_HAS_PROCESS(CommandProcessor);
  CommandProcessor(const sc_core::sc_module_name& name, Device device);

  void write(const PciSettings& settings) override {
    interrupts.set_msix_enabled(settings.msix_enabled);
  }

 private:
  using Step = std::function<void()>;

  void set_shared_region(std::uint64_t address, Done done) override;
  void control(std::uint32_t value, Done done) override;
  void execute_command(Done done) override;
  void on_reset();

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
  /// Waits for the slice, then for the QP engine's DMA and its own.
  void settle(Step then);
  void await_dma(Step then);
  Alarm& next(Step step);
  /// Ends the command if a reset has come, and says so.
  bool abandon_if_reset();
  void finish();

  Device device_;
  Registers register_file_;
  DirectoryReader directories_;
  abi::SharedRegion region_{};
  bool has_region_ = false;
  bool active_ = false;

  Command command_;
  std::string_view name_;
  Done done_;
  Step step_;
  Alarm alarm_{[this] {
    if (!abandon_if_reset()) std::exchange(step_, {})();
  }};
  Count commands_;
  Signal command_signal_;
};

}  // namespace pvrdma
