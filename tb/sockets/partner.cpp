#include "tb/sockets/partner.h"

#include <sysc/kernel/sc_dynamic_processes.h>

#include <utility>

namespace pvrdma::test {

Partner::Partner(const sc_core::sc_module_name& name, Manner manner, std::uint64_t seed)
    : sc_module(name), manner_(manner), random_(seed, this->name()) {
  in.register_nb_transport_fw(this, &Partner::forward);
  in.register_b_transport(this, &Partner::blocking);
  in.register_transport_dbg(this, &Partner::debug);
  out.register_nb_transport_bw(this, &Partner::backward);
  SC_METHOD(run_agenda);
  sensitive << agenda_due_;
  for (int thread = 0; thread < 3 && manner >= Manner::blocking; ++thread)
    sc_core::sc_spawn([this] { serve_blocking(); });
}

tlm::tlm_sync_enum Partner::forward(Payload& payload, tlm::tlm_phase& phase,
                                    sc_core::sc_time& delay) {
  if (manner_ == Manner::wire) return out->nb_transport_fw(payload, phase, delay);
  if (phase == tlm::END_RESP) {
    if (open_response_ != nullptr) std::exchange(open_response_, nullptr)->release();
    after(delay, [this] { send_responses(); });
    return tlm::TLM_COMPLETED;
  }
  payload.acquire();
  if (manner_ == Manner::early) return take_early(payload, phase, delay);
  if (manner_ == Manner::reordering) {
    queue_request(payload, delay + 10 * jitter());
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
  }
  after(delay + jitter(), [this, &payload] {
    queue_request(payload, sc_core::SC_ZERO_TIME);
    // Otherwise BEGIN_RESP stands for it.
    if (random_.chance(0.2)) return;
    tlm::tlm_phase end = tlm::END_REQ;
    sc_core::sc_time at_once;
    in->nb_transport_bw(payload, end, at_once);
  });
  return tlm::TLM_ACCEPTED;
}

tlm::tlm_sync_enum Partner::take_early(Payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) {
  phase = tlm::END_REQ;
  if (open_request_ != nullptr || requests_waiting_ > 0) {
    queue_request(payload, delay);
    return tlm::TLM_UPDATED;
  }
  sc_core::sc_time responds = delay;
  if (!send_request(payload, responds)) return tlm::TLM_UPDATED;
  if (open_response_ != nullptr || random_.chance(0.3)) {
    queue_response(payload, responds);
    return tlm::TLM_UPDATED;
  }
  delay = responds;
  if (random_.chance(0.5)) {
    payload.release();
    return tlm::TLM_COMPLETED;
  }
  open_response_ = &payload;
  phase = tlm::BEGIN_RESP;
  return tlm::TLM_UPDATED;
}

void Partner::queue_request(Payload& payload, const sc_core::sc_time& delay) {
  ++requests_waiting_;
  after(delay, [this, &payload] {
    requests_.push_back(&payload);
    request_queued_.notify();
    if (manner_ < Manner::blocking) send_requests();
  });
}

void Partner::send_requests() {
  while (open_request_ == nullptr && !requests_.empty()) {
    Payload& payload = *requests_.front();
    requests_.pop_front();
    --requests_waiting_;
    // A timing annotation ahead of the kernel is lawful too.
    sc_core::sc_time delay = manner_ == Manner::reordering ? jitter() : sc_core::SC_ZERO_TIME;
    if (send_request(payload, delay)) queue_response(payload, delay);
  }
}

bool Partner::send_request(Payload& payload, sc_core::sc_time& delay) {
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  const tlm::tlm_sync_enum reply = out->nb_transport_fw(payload, phase, delay);
  if (reply == tlm::TLM_ACCEPTED) open_request_ = &payload;
  if (reply == tlm::TLM_COMPLETED) return true;
  if (phase != tlm::BEGIN_RESP) return false;
  end_response_later(payload, delay);
  return false;
}

tlm::tlm_sync_enum Partner::backward(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) {
  if (manner_ == Manner::wire) return in->nb_transport_bw(payload, phase, delay);
  if (open_request_ == &payload) {
    open_request_ = nullptr;
    after(delay, [this] { send_requests(); });
  }
  if (phase == tlm::END_REQ) return tlm::TLM_ACCEPTED;
  if (manner_ == Manner::late) {
    end_response_later(payload, delay);
    return tlm::TLM_ACCEPTED;
  }
  queue_response(payload, delay);
  phase = tlm::END_RESP;
  return random_.chance(0.5) ? tlm::TLM_UPDATED : tlm::TLM_COMPLETED;
}

void Partner::end_response_later(Payload& payload, const sc_core::sc_time& delay) {
  after(delay + 5 * jitter(), [this, &payload] {
    tlm::tlm_phase end = tlm::END_RESP;
    sc_core::sc_time at_once;
    out->nb_transport_fw(payload, end, at_once);
    queue_response(payload, at_once);
  });
}

void Partner::queue_response(Payload& payload, const sc_core::sc_time& delay) {
  after(manner_ == Manner::early ? delay : delay + jitter(), [this, &payload] {
    responses_.push_back(&payload);
    send_responses();
  });
}

void Partner::send_responses() {
  while (open_response_ == nullptr && !responses_.empty()) {
    open_response_ = responses_.front();
    responses_.pop_front();
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay;
    if (in->nb_transport_bw(*open_response_, phase, delay) != tlm::TLM_ACCEPTED)
      std::exchange(open_response_, nullptr)->release();
  }
}

void Partner::serve_blocking() {
  while (true) {
    while (requests_.empty()) wait(request_queued_);
    Payload& payload = *requests_.front();
    requests_.pop_front();
    sc_core::sc_time delay;
    if (manner_ == Manner::locking) lock->lock();
    out->b_transport(payload, delay);
    if (manner_ == Manner::locking) lock->unlock();
    queue_response(payload, delay);
  }
}

sc_core::sc_time Partner::jitter() {
  return {static_cast<double>(random_.below(50)), sc_core::SC_NS};
}

void Partner::after(const sc_core::sc_time& delay, std::function<void()> action) {
  agenda_.emplace(sc_core::sc_time_stamp() + delay, std::move(action));
  agenda_due_.notify(delay);
}

void Partner::run_agenda() {
  while (!agenda_.empty() && agenda_.begin()->first <= sc_core::sc_time_stamp())
    agenda_.extract(agenda_.begin()).mapped()();
  if (!agenda_.empty()) agenda_due_.notify(agenda_.begin()->first - sc_core::sc_time_stamp());
}

}  // namespace pvrdma::test
