#include "model/qp/qp_parts.h"

#include <utility>

namespace pvrdma {

QpParts::QpParts(QpEnvironment environment, InterruptLine& interrupt, const MakeSlice& make_slice)
    : env(std::move(environment)),
      states({cache, wqes, writer, completions, sends, engines, retirement, acks, receives,
              shared_queues, replies, receive_work, ingress}),
      fetch_slots(env.params.fetch_slots, [this](bool free) { slice->set_scheduler_ready(free); }),
      cache(env, [this](std::uint32_t handle, std::uint8_t uses) { on_context(handle, uses); }),
      wqes(env, cache),
      datapath(env),
      writer(env, states),
      pacer(env),
      completions(env, states, interrupt),
      send_services{env, fetch_slots, states,
                    [this](std::uint32_t handle) { send_work.on_new_work(sends[handle]); }},
      retirement(env, cache, wqes, completions, states),
      acks(env, sends, engines, retirement, writer, wqes, pacer),
      send_work(env, sends, cache, engines, retirement, acks, wqes, pacer),
      receive_services{env, fetch_slots, completions, states,
                       [this](std::uint32_t handle) { ingress.on_supply(receives[handle]); }},
      replies(env, receives, cache, writer, completions, engines, egress, states),
      atomics(env, writer, replies, [this](ReceiveContext& context) { ingress.resume(context); }),
      receive_work(env, writer, completions, replies, atomics, states),
      egress(env, sends, engines, writer, datapath,
             [this](const FrameRef& frame) { return receive_buffer.loop_back(frame); }),
      receive_buffer(env, egress, datapath,
                     [this](FrameRef& frame) { ingress.on_frame(std::move(frame)); }),
      ingress(env, receives, cache, receive_buffer, receive_work, acks,
              {[this](std::uint32_t handle) { on_mark(sends[handle]); },
               [this](std::uint32_t handle) { pacer.on_cnp(sends[handle]); }}),
      engines(
          {env, cache, send_work, replies, pacer,
           [this](const SendEngine& engine, unsigned priority) { egress.offer(engine, priority); }},
          sends),
      slice(make_slice()),
      doorbells(env, *slice, sends, send_work, receives, shared_queues) {
  completions.connect(*slice, slice_work,
                      [this](bool backlog) { receive_buffer.set_paused(backlog); });
}

void QpParts::add(QueuePair& qp) {
  sends.make(qp.handle, send_services);
  receives.make(qp.handle, receive_services);
  states.restart(qp.handle, &qp);
}

void QpParts::on_mark(SendContext& context) {
  if (pacer.on_mark(context)) egress.queue_cnp(context);
}

void QpParts::on_context(std::uint32_t handle, std::uint8_t uses) {
  if ((uses & ContextCache::kSendDoorbell) != 0) SendWork::resume_doorbell(sends[handle]);
  if ((uses & ContextCache::kTransmit) != 0) engines.wake(handle);
  if ((uses & ContextCache::kReceive) != 0) ingress.resume(receives[handle]);
}

}  // namespace pvrdma
