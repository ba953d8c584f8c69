#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sim/exec/calls/files.h"

namespace pvrdma::exec {

/// A completion channel, or a context's descriptor for asynchronous events.
class EventFile final : public ServedFile {
 public:
  /// `what` is for a report: "a completion event".
  EventFile(Scheduler& scheduler, Files& files, std::string what)
      : scheduler_(scheduler), files_(files), what_(std::move(what)) {}

  /// `reads`, unless null, counts the events of one object that were read.
  void push(std::span<const std::uint8_t> event, std::uint32_t* reads);
  /// Those of an object that is destroyed.
  void drop(const std::uint32_t* reads);
  void read(Thread& thread, OpenFile& file, std::uint64_t address, std::size_t size) override;

 private:
  struct Event {
    std::vector<std::uint8_t> bytes;
    std::uint32_t* reads = nullptr;
  };

  Scheduler& scheduler_;
  Files& files_;
  std::string what_;
  std::deque<Event> events_;
};

}  // namespace pvrdma::exec
