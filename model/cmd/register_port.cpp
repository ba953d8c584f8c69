#include "model/cmd/register_port.h"

#include <algorithm>
#include <utility>

#include "model/tlm/register_access.h"

namespace pvrdma {

RegisterPort::RegisterPort(Registers& registers)
    : registers_(registers),
      port_(
          "registers", [this](Payload& payload, Time at) { return on_request(payload, at); },
          [this](Payload& payload) {
            const auto peek = [this](std::uint32_t at) { return registers_.peek(at).value_or(0); };
            return payload.is_read() ? read_registers(payload, peek) : 0;
          }) {}

Time RegisterPort::on_request(Payload& payload, Time at) {
  if (payload.get_data_length() != sizeof(std::uint32_t) || payload.get_address() % 4 != 0) {
    port_.respond(payload, tlm::TLM_BURST_ERROR_RESPONSE, at);
  } else {
    waiting_.push({&payload, at});
    serve();
  }
  return at;
}

void RegisterPort::reset() {
  reset_pending_ = true;
  serve();
}

void RegisterPort::serve() {
  if (busy_) return;
  if (std::exchange(reset_pending_, false)) {
    busy_ = true;
    registers_.power_on([this] { go_on(); });
  } else if (!waiting_.empty()) {
    busy_ = true;
    perform(waiting_.pop());
  }
}

void RegisterPort::perform(Access access) {
  const auto answer = [this, access] {
    go_on();
    port_.respond(*access.payload, tlm::TLM_OK_RESPONSE, std::max(now(), access.at));
  };
  const Payload& payload = *access.payload;
  if (payload.is_write()) {
    return registers_.write(static_cast<std::uint32_t>(payload.get_address()),
                            abi::load<std::uint32_t>(data_of(payload)), answer);
  }
  if (payload.is_read())
    read_registers(payload, [this](std::uint32_t offset) { return registers_.read(offset); });
  answer();
}

void RegisterPort::go_on() {
  busy_ = false;
  if (reset_pending_ || !waiting_.empty()) alarm_.ring_by(now());
}

}  // namespace pvrdma
