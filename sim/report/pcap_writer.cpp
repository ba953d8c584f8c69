#include "sim/report/pcap_writer.h"

#include <fmt/format.h>
#include <pcap/pcap.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "model/core/alarm.h"

namespace pvrdma::sim {
namespace {

constexpr int kSnapshotLength = 262144;

std::runtime_error capture_error(const std::string& path, int error) {
  return std::runtime_error(fmt::format("cannot write '{}': {}", path, std::strerror(error)));
}

}  // namespace

PcapWriter::PcapWriter(std::string path)
    : path_(std::move(path)),
      capture_(pcap_open_dead_with_tstamp_precision(DLT_EN10MB, kSnapshotLength,
                                                    PCAP_TSTAMP_PRECISION_NANO)) {
  if (capture_ == nullptr) throw capture_error(path_, ENOMEM);
  if (std::FILE* file = std::fopen(path_.c_str(), "wbe")) dumper_ = pcap_dump_fopen(capture_, file);
  if (dumper_ == nullptr) {
    const int error = errno;
    pcap_close(capture_);
    throw capture_error(path_, error);
  }
}

PcapWriter::~PcapWriter() {
  finish();
  pcap_close(capture_);
}

void PcapWriter::on_frame(std::span<const std::uint8_t> bytes, Time at) {
  if (dumper_ == nullptr) return;
  early_.emplace(at, std::vector(bytes.begin(), bytes.end()));
  write_until(now());
}

void PcapWriter::close() {
  finish();
  if (error_ != 0) throw capture_error(path_, error_);
}

void PcapWriter::write_until(Time end) {
  for (; !early_.empty() && early_.begin()->first <= end; early_.erase(early_.begin())) {
    if (error_ != 0) continue;
    const auto& [at, bytes] = *early_.begin();
    pcap_pkthdr header{};
    header.ts.tv_sec = static_cast<time_t>(at / kSecond);
    header.ts.tv_usec = static_cast<suseconds_t>(at % kSecond / kNanosecond);
    header.caplen = header.len = static_cast<bpf_u_int32>(bytes.size());
    pcap_dump(reinterpret_cast<u_char*>(dumper_), &header, bytes.data());
    if (std::ferror(pcap_dump_file(dumper_)) != 0) error_ = errno;
  }
}

void PcapWriter::finish() {
  if (dumper_ == nullptr) return;
  write_until(kNever);
  if (pcap_dump_flush(dumper_) != 0 && error_ == 0) error_ = errno;
  pcap_dump_close(std::exchange(dumper_, nullptr));
}

}  // namespace pvrdma::sim
