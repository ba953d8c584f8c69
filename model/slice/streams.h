#pragma once

// The slice's valid/ready streams, in the form that the TLM units and the RTL's pins share.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "model/slice/slice.h"

namespace pvrdma {

using Cycle = std::uint64_t;
inline constexpr Cycle kNoCycle = kNever;

/// The inputs, then the outputs in the order in which those of one cycle take effect.
enum class Stream : std::uint8_t {
  uar,
  setup,
  completion,
  reply,
  work,
  reject,
  cqe,
  index,
  read,
  notify,
  fault,
  done,
};

inline constexpr std::size_t kInputStreams = 4;
inline constexpr std::size_t kStreams = 12;

constexpr std::size_t index_of(Stream stream) { return static_cast<std::size_t>(stream); }
std::string_view name_of(Stream stream);
/// The names of its data ports, in order.
std::span<const std::string_view> fields_of(Stream stream);

enum class CqFault : std::uint8_t { overflow, bad_index };

inline constexpr auto kObjectKindNames = std::to_array<std::string_view>({"qp", "cq", "srq"});
inline constexpr auto kQueueKindNames =
    std::to_array<std::string_view>({"send", "receive", "shared_receive"});
inline constexpr auto kRejectReasonNames =
    std::to_array<std::string_view>({"unknown_handle", "wrong_owner", "malformed"});
inline constexpr auto kCqFaultNames = std::to_array<std::string_view>({"overflow", "bad_index"});

/// One transfer. Its fields are the stream's data ports in order, and the rest are zero.
struct Beat {
  using Fields = std::array<std::uint32_t, 6>;

  Beat() = default;
  template <typename... Values>
  explicit Beat(Stream on, Values... values)
      : stream(on), fields{static_cast<std::uint32_t>(values)...} {}
  explicit Beat(UarWrite write) : Beat(Stream::uar, write.page, write.word, write.data) {}
  explicit Beat(const SliceSetup& setup)
      : Beat(Stream::setup, setup.kind, setup.handle, setup.present, setup.owner_page,
             setup.size_log2, setup.no_index_write) {}
  explicit Beat(SliceCompletion completion)
      : Beat(Stream::completion, completion.cq, completion.tag, completion.solicited) {}
  explicit Beat(IndexReply reply)
      : Beat(Stream::reply, reply.read.cq, reply.read.token, reply.consumer) {}

  UarWrite uar() const { return {fields[0], fields[1], fields[2]}; }
  SliceSetup setup() const {
    return {static_cast<ObjectKind>(fields[0]),
            fields[1],
            fields[2] != 0,
            fields[3],
            fields[4],
            fields[5] != 0};
  }
  SliceCompletion completion() const { return {fields[0], fields[1], fields[2] != 0}; }
  IndexRead read() const { return {fields[0], fields[1]}; }
  IndexReply reply() const { return {read(), fields[2]}; }

  bool operator==(const Beat&) const = default;

  Stream stream = Stream::uar;
  Fields fields{};
};

/// Such as "{cq=1 producer=4}".
std::string to_string(const Beat& beat);

}  // namespace pvrdma
