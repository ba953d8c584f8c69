#include "sim/report/trace_event_file.h"

#include <fmt/format.h>

#include <cerrno>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "sim/report/json.h"

namespace pvrdma::sim {
namespace {

/// The format counts in microseconds, and Perfetto in whole nanoseconds.
double trace_time(double ns) { return std::round(ns) / 1000; }

}  // namespace

TraceEventFile::TraceEventFile(const std::string& path, const std::string& note) : file_(path) {
  file_ << R"({"displayTimeUnit":"ns",)";
  if (!note.empty()) file_ << R"("metadata":{"note":)" << json_string(note) << "},";
  file_ << R"("traceEvents":[)";
}

void TraceEventFile::name_process(Id process, const std::string& name) {
  event('M', {process, 0}, "process_name",
        fmt::format(R"("args":{{"name":{}}})", json_string(name)));
}

TraceEventFile::Id TraceEventFile::add_thread(Id process, const std::string& name) {
  const Thread made{process, new_id()};
  event('M', made, "thread_name", fmt::format(R"("args":{{"name":{}}})", json_string(name)));
  event('M', made, "thread_sort_index", fmt::format(R"("args":{{"sort_index":{}}})", made.thread));
  return made.thread;
}

// Rounding the ends rather than the length keeps each span inside its parent.
void TraceEventFile::span(Thread on, const std::string& name, std::string_view category,
                          double start_ns, double end_ns, std::string_view args) {
  event('X', on, name,
        fmt::format(R"("cat":"{}","ts":{:.3f},"dur":{:.3f},"args":{{{}}})", category,
                    trace_time(start_ns), trace_time(end_ns) - trace_time(start_ns), args));
}

void TraceEventFile::instant(Thread on, const std::string& name, std::string_view category,
                             double at_ns) {
  event('i', on, name,
        fmt::format(R"("cat":"{}","ts":{:.3f},"s":"t")", category, trace_time(at_ns)));
}

void TraceEventFile::counter(Id process, const std::string& name, double at_ns,
                             std::uint64_t value) {
  event('C', {process, 0}, name,
        fmt::format(R"("ts":{:.3f},"args":{{"depth":{}}})", trace_time(at_ns), value));
}

void TraceEventFile::close() {
  file_ << "\n]}\n";
  file_.close();
  if (!file_)
    throw std::runtime_error(fmt::format("cannot write the timeline: {}", std::strerror(errno)));
}

void TraceEventFile::event(char phase, Thread on, const std::string& name,
                           std::string_view members) {
  file_ << (std::exchange(first_event_, false) ? "\n" : ",\n")
        << fmt::format(R"({{"ph":"{}","name":{},"pid":{},"tid":{},{}}})", phase, json_string(name),
                       on.process, on.thread, members);
}

}  // namespace pvrdma::sim
