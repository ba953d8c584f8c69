#include "model/adapter.h"

#include "model/adapter_params.h"
#include "model/cmd/command_processor.h"
#include "model/core/input_error.h"
#include "model/dma/dma_engine.h"
#include "model/dma/page_walker.h"
#include "model/netlist.h"
#include "model/objects/object_tables.h"
#include "model/pci/bar_decoder.h"
#include "model/pci/config_space.h"
#include "model/pci/msix.h"
#include "model/qp/qp_engine.h"

namespace pvrdma {
namespace {

AdapterParams params_from(const AdapterConfig& config) {
  AdapterParams params;
  ParameterTable table;
  params.declare(table);
  for (const Setting& setting : config.settings) table.set(setting.key, setting.value);
  params.dma.ordered_target = config.ordered_dma;
  return params;
}

void check_modules(const Netlist::Modules& modules) {
  for (const auto& [place, module] : modules) {
    if (module == nullptr) throw InputError("the module for '" + place + "' is null");
  }
  if (modules.contains("config_space"))
    throw InputError("'config_space' cannot be replaced; put your module before the socket config");
  if (modules.contains("command_processor") != modules.contains("qp_engine")) {
    throw InputError(
        "'command_processor' and 'qp_engine' share their objects, so replace both or neither");
  }
}

}  // namespace

struct Adapter::Modules {
  Modules(const AdapterParams& params, const Scope& scope, const abi::Mac& paired_mac,
          const SliceFactory& make_slice)
      : mac(paired_mac),
        objects(params.device, static_cast<std::uint32_t>(params.device.version)),
        config_space("config_space", scope,
                     {params.device.max_uar * abi::kPageSize, params.pcie_link}),
        page_walker("page_walker", params.dma, scope),
        dma_engine("dma_engine", params.dma, scope),
        msix("msix", scope),
        qp_engine("qp_engine", {params.qp, params.options, scope, mac, objects, params.port_rate},
                  make_slice, params.slice, params.slice_limits()),
        command_processor("command_processor", {params.device, params.options, params.port_rate,
                                                scope, mac, objects, qp_engine}),
        bar_decoder("bar_decoder", scope, params.device.command_time) {}

  // The on-chip memory that commands write and the QP engine reads.
  abi::Mac mac;
  ObjectTables objects;

  ConfigSpace config_space;
  PageWalker page_walker;
  DmaEngine dma_engine;
  Msix msix;
  QpEngine qp_engine;
  CommandProcessor command_processor;
  BarDecoder bar_decoder;
  sc_core::sc_signal<bool> tied_low{"tied_low"};
};

Adapter::Adapter(const sc_core::sc_module_name& name, const AdapterParams& params,
                 const Scope& scope, const std::array<std::uint8_t, 6>& mac,
                 const SliceFactory& make_slice, const Netlist::Modules& own_modules)
    : sc_module(name), modules_(std::make_unique<Modules>(params, scope, mac, make_slice)) {
  connect_modules(own_modules);
}

Adapter::Adapter(const sc_core::sc_module_name& name, Reports& reports,
                 const AdapterConfig& options)
    : sc_module(name),
      modules_(std::make_unique<Modules>(params_from(options),
                                         Scope(reports.monitor(), this->name()), options.mac,
                                         options.slice)) {
  connect_modules(options.modules);
}

void Adapter::connect_modules(const Netlist::Modules& own_modules) {
  check_modules(own_modules);
  Netlist net(own_modules);
  Modules& m = *modules_;

  net.connect(config, m.config_space.config.socket);
  net.connect(mmio, m.bar_decoder.mmio.socket);
  net.connect(m.bar_decoder.bar0.socket, m.msix.table.socket);
  net.connect(m.bar_decoder.bar1.socket, m.command_processor.registers.socket());
  net.connect(m.bar_decoder.bar2.socket, m.qp_engine.doorbells.socket);
  net.connect(m.command_processor.interrupts.msix.socket, m.msix.requests.socket);

  net.connect(m.msix.dma.socket(), m.dma_engine.from_msix.socket);
  net.connect(m.command_processor.dma.socket(), m.dma_engine.from_commands.socket);
  net.connect(m.qp_engine.dma.socket(), m.dma_engine.from_qp_engine.socket);
  net.connect(m.page_walker.dma.socket(), m.dma_engine.from_walker.socket);
  net.connect(m.dma_engine.tlb.socket(), m.page_walker.requests.socket);
  net.connect(m.dma_engine.host.socket, dma);

  net.connect(ethernet_in, m.qp_engine.ethernet_in());
  net.connect(m.qp_engine.ethernet_out(), ethernet_out);
  net.check_places();

  net.connect(m.config_space.settings, m.bar_decoder);
  net.connect(m.config_space.settings, m.dma_engine);
  net.connect(m.config_space.settings, m.msix);
  net.connect(m.config_space.settings, m.command_processor);
  m.qp_engine.interrupt.bind(m.command_processor.interrupts);
  m.command_processor.interrupts.intx_pending.bind(m.config_space);
  m.config_space.intx.bind(intx);

  // A module that is replaced stays idle.
  for (sc_core::sc_in<bool>* pin : {&m.config_space.reset, &m.bar_decoder.reset, &m.msix.reset,
                                    &m.dma_engine.reset, &m.command_processor.reset}) {
    if (net.is_replaced(*pin->get_parent_object())) {
      pin->bind(m.tied_low);
    } else {
      pin->bind(reset);
    }
  }
}

Adapter::~Adapter() = default;

void Adapter::set_paused_priorities(std::uint8_t priorities) {
  modules_->qp_engine.set_paused_priorities(priorities);
}

std::string Adapter::dump() const { return modules_->qp_engine.dump(false); }

std::string Adapter::dump_waiting() const { return modules_->qp_engine.dump(true); }

}  // namespace pvrdma
