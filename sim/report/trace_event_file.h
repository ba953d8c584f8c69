#pragma once

#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>

namespace pvrdma::sim {

/// Streams events in the JSON object form of the Trace Event format, which Perfetto opens.
class TraceEventFile {
 public:
  /// Of a process or a thread. Viewers take thread numbers to be unique across processes.
  using Id = std::uint32_t;
  struct Thread {
    Id process = 0;
    Id thread = 0;
  };

  /// `note`, unless it is empty, goes into the metadata.
  TraceEventFile(const std::string& path, const std::string& note);

  Id new_id() { return ++ids_; }
  void name_process(Id process, const std::string& name);
  /// Threads are shown in the order of their making.
  Id add_thread(Id process, const std::string& name);

  /// The spans of one thread must nest. `args` is the members of a JSON object.
  void span(Thread on, const std::string& name, std::string_view category, double start_ns,
            double end_ns, std::string_view args = {});
  void instant(Thread on, const std::string& name, std::string_view category, double at_ns);
  void counter(Id process, const std::string& name, double at_ns, std::uint64_t value);

  /// Throws std::runtime_error if any write failed.
  void close();

 private:
  void event(char phase, Thread on, const std::string& name, std::string_view members);

  std::ofstream file_;
  Id ids_ = 0;
  bool first_event_ = true;
};

}  // namespace pvrdma::sim
