#include "model/adapter.h"

#include "model/adapter_params.h"
#include "model/cmd/command_processor.h"
#include "model/dma/directory_reader.h"
#include "model/dma/dma_engine.h"
#include "model/objects/object_tables.h"
#include "model/pci/bar_decoder.h"
#include "model/qp/qp_engine.h"

namespace pvrdma {
namespace {

AdapterParams params_from(const std::vector<Setting>& settings) {
  AdapterParams params;
  ParameterTable table;
  params.declare(table);
  for (const Setting& setting : settings) table.set(setting.key, setting.value);
  return params;
}

}  // namespace

struct Adapter::Parts {
  Parts(Adapter& adapter, const AdapterParams& params, const Scope& scope,
        const abi::Mac& paired_mac, const SliceFactory& make_slice)
      : mac(paired_mac),
        config(params.device.max_uar * abi::kPageSize, params.pcie_link),
        dma("dma_engine", params.dma, scope),
        directories(dma, scope),
        msix("msix", scope, config, dma),
        interrupts(scope, config, msix, [this](bool level) { intx.push(now(), level); }),
        intx([&adapter](bool level) { adapter.intx.write(level); }),
        objects(params.device, static_cast<std::uint32_t>(params.device.version)),
        engine("qp_engine",
               {params.qp, params.options, scope, mac, objects, dma, directories, interrupts},
               make_slice, params.slice, params.slice_limits()),
        commands("command_processor",
                 {params.device, params.options, params.port_rate, scope, mac, objects, engine},
                 dma, directories, interrupts),
        registers(scope, static_cast<std::uint32_t>(params.device.version), mac, interrupts,
                  commands),
        decoder("bar_decoder", scope,
                {config, dma, msix, interrupts, registers,
                 [this](std::uint32_t offset, std::span<const std::uint8_t> bytes) {
                   engine.write_uar(offset, bytes);
                 }}) {}

  abi::Mac mac;
  ConfigSpace config;
  DmaEngine dma;
  DirectoryReader directories;
  Msix msix;
  Interrupts interrupts;
  DelayLine<bool> intx;  // A signal may have one writing process, and this gives it one.
  ObjectTables objects;
  QpEngine engine;
  CommandProcessor commands;
  Registers registers;
  BarDecoder decoder;
};

Adapter::Adapter(const sc_core::sc_module_name& name, const AdapterParams& params,
                 const Scope& scope, const std::array<std::uint8_t, 6>& mac,
                 const SliceFactory& make_slice)
    : sc_module(name), parts_(std::make_unique<Parts>(*this, params, scope, mac, make_slice)) {
  connect_parts();
}

Adapter::Adapter(const sc_core::sc_module_name& name, Reports& reports,
                 const AdapterConfig& options)
    : sc_module(name),
      parts_(std::make_unique<Parts>(*this, params_from(options.settings),
                                     Scope(reports.monitor(), this->name()), options.mac,
                                     options.slice)) {
  connect_parts();
}

void Adapter::connect_parts() {
  config.bind(parts_->decoder.config);
  mmio.bind(parts_->decoder.mmio);
  parts_->dma.socket.bind(dma);
  ethernet_in.bind(parts_->engine.ethernet_in);
  parts_->engine.ethernet_out.bind(ethernet_out);
  SC_METHOD(on_reset);
  sensitive << reset.pos();
  dont_initialize();
}

Adapter::~Adapter() = default;

void Adapter::on_reset() { parts_->decoder.reset(); }

std::string Adapter::dump() const { return parts_->engine.dump(false); }

std::string Adapter::dump_waiting() const { return parts_->engine.dump(true); }

}  // namespace pvrdma
