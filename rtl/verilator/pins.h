#pragma once

// Moves values between Pins and the ports of a Verilated pvrdma_slice.

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "rtl/cosim/rtl.h"

namespace pvrdma::cosim {

template <typename Model>
concept HasIdlePorts = requires(Model top) {
  top.idle_o;
  top.wake_valid_o;
  top.wake_at_o;
};

template <typename Model>
concept HasCommitPorts = requires(Model top) {
  top.doorbell_commit_o;
  top.cq_commit_o;
};

/// Zero unless the design's package declares it.
template <typename Model>
constexpr Cycle cq_extra_cycles_of() {
  if constexpr (requires(Model top) { top.pvrdma_slice_pkg->CqExtraCycles; }) {
    return std::remove_pointer_t<decltype(Model::pvrdma_slice_pkg)>::CqExtraCycles;
  }
  return 0;
}

template <typename... Ports>
void unpack(const Beat& beat, Ports&... ports) {
  const std::uint32_t* field = beat.fields.data();
  ((ports = static_cast<Ports>(*field++)), ...);
}

template <typename... Ports>
void unpack(StreamSet streams, Ports&... ports) {
  ((ports = streams & 1U, streams >>= 1), ...);
}

template <typename... Ports>
StreamSet pack(Ports... ports) {
  StreamSet streams = 0;
  unsigned bit = 0;
  ((streams |= StreamSet{ports} << bit++), ...);
  return streams;
}

template <typename Model>
void drive(Model& top, const Pins& pins) {
  top.rst_ni = !pins.reset;
  top.now_i = static_cast<std::uint32_t>(pins.cycle + pins.epoch);
  top.moderation_count_i = static_cast<std::uint16_t>(pins.moderation.count);
  top.moderation_cycles_i = pins.moderation.cycles;
  unpack(pins.valid, top.uar_valid_i, top.setup_valid_i, top.completion_valid_i, top.reply_valid_i);
  unpack(pins.ready >> kInputStreams, top.work_ready_i, top.reject_ready_i, top.cqe_ready_i,
         top.index_ready_i, top.read_ready_i, top.notify_ready_i, top.fault_ready_i,
         top.done_ready_i);
  unpack(pins.beat(Stream::uar), top.uar_page_i, top.uar_word_i, top.uar_data_i);
  unpack(pins.beat(Stream::setup), top.setup_kind_i, top.setup_handle_i, top.setup_present_i,
         top.setup_page_i, top.setup_size_log2_i, top.setup_no_index_i);
  unpack(pins.beat(Stream::completion), top.completion_cq_i, top.completion_tag_i,
         top.completion_solicited_i);
  unpack(pins.beat(Stream::reply), top.reply_cq_i, top.reply_token_i, top.reply_consumer_i);
}

template <typename Model>
Beat output_beat(const Model& top, Stream stream) {
  switch (stream) {
    case Stream::work: return Beat(stream, top.work_kind_o, top.work_handle_o);
    case Stream::reject:
      return Beat(stream, top.reject_page_o, top.reject_word_o, top.reject_data_o,
                  top.reject_reason_o);
    case Stream::cqe:
      return Beat(stream, top.cqe_cq_o, top.cqe_tag_o, top.cqe_dropped_o, top.cqe_slot_o,
                  top.cqe_phase_o);
    case Stream::index: return Beat(stream, top.index_cq_o, top.index_producer_o);
    case Stream::read: return Beat(stream, top.read_cq_o, top.read_token_o);
    case Stream::notify: return Beat(stream, top.notify_cq_o);
    case Stream::fault: return Beat(stream, top.fault_cq_o, top.fault_kind_o);
    default: return Beat(stream);
  }
}

template <typename Model>
void sample_before_edge(const Model& top, Pins& pins) {
  const StreamSet valid =
      pack(top.work_valid_o, top.reject_valid_o, top.cqe_valid_o, top.index_valid_o,
           top.read_valid_o, top.notify_valid_o, top.fault_valid_o, top.done_valid_o)
      << kInputStreams;
  pins.valid = (pins.valid & kInputs) | valid;
  pins.ready = (pins.ready & kOutputs) |
               pack(top.uar_ready_o, top.setup_ready_o, top.completion_ready_o, top.reply_ready_o);
  for_each_stream(valid, [&](Stream stream) { pins.beat(stream) = output_beat(top, stream); });
  if constexpr (HasCommitPorts<Model>) {
    pins.doorbell_step = static_cast<DoorbellStep>(top.doorbell_commit_o);
    pins.cq_step = static_cast<CqStep>(top.cq_commit_o);
  }
  if constexpr (HasIdlePorts<Model>) pins.idle = top.idle_o != 0;
}

template <typename Model>
void sample_after_edge(const Model& top, Pins& pins) {
  if constexpr (HasIdlePorts<Model>) {
    pins.idle_after = top.idle_o != 0;
    // The RTL's time has 32 bits and wraps.
    const auto ahead = static_cast<std::int32_t>(top.wake_at_o - top.now_i);
    pins.wake =
        top.wake_valid_o != 0 ? pins.cycle + static_cast<Cycle>(std::max(ahead, 1)) : kNoCycle;
  }
}

}  // namespace pvrdma::cosim
