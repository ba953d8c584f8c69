#include "model/dma/blocking_bridge.h"

#include <utility>

namespace pvrdma {

BlockingBridge::BlockingBridge(const sc_core::sc_module_name& name) : sc_module(name) {
  from_adapter.register_nb_transport_fw(this, &BlockingBridge::nb_transport_fw);
  from_adapter.register_transport_dbg(this, &BlockingBridge::transport_dbg);
  SC_THREAD(serve);
}

tlm::tlm_sync_enum BlockingBridge::nb_transport_fw(tlm::tlm_generic_payload& payload,
                                                   tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  called_.notify(sc_core::SC_ZERO_TIME);
  if (phase == tlm::END_RESP) {
    response_is_open_ = false;
    return tlm::TLM_COMPLETED;
  }
  // With END_REQ withheld until the response, there is never a second request.
  if (phase == tlm::BEGIN_REQ) {
    request_ = &payload;
    request_begins_ = sc_core::sc_time_stamp() + delay;
  }
  return tlm::TLM_ACCEPTED;
}

unsigned BlockingBridge::transport_dbg(tlm::tlm_generic_payload& payload) {
  return to_host->transport_dbg(payload);
}

void BlockingBridge::serve() {
  while (true) {
    while (request_ == nullptr || response_is_open_) wait(called_);
    if (request_begins_ > sc_core::sc_time_stamp())
      wait(request_begins_ - sc_core::sc_time_stamp());
    tlm::tlm_generic_payload& payload = *std::exchange(request_, nullptr);
    sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
    // It stands for link time alone, and a simple memory may take any other command for a write.
    if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
      payload.set_response_status(tlm::TLM_OK_RESPONSE);
    } else {
      to_host->b_transport(payload, delay);
    }
    wait(delay);
    delay = sc_core::SC_ZERO_TIME;
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    response_is_open_ = true;
    if (from_adapter->nb_transport_bw(payload, phase, delay) != tlm::TLM_ACCEPTED)
      response_is_open_ = false;
  }
}

}  // namespace pvrdma
