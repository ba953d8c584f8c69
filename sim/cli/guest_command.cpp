#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/core/input_error.h"
#include "rtl/cosim/rtl_slice_factory.h"
#include "sim/cli/commands.h"
#include "sim/cli/common_flags.h"
#include "sim/cli/outputs.h"
#include "sim/guest/launcher.h"
#include "sim/report/captions.h"
#include "sim/report/data_files.h"
#include "sim/report/pcap_writer.h"
#include "sim/study/user_rtl.h"
#include "waves/wave_writer.h"

namespace pvrdma::sim {
namespace {

/// Shows the first few things that a guest got wrong, as they happen.
class LiveDiagnostics : public Observer {
 public:
  void on_diagnostic(const Diagnostic& diagnostic) override {
    constexpr int kMostShown = 20;
    if (++count_ <= kMostShown) complain(diagnostic.component + ": " + diagnostic.message);
    if (count_ == kMostShown)
      complain("further diagnostics are only counted; --dump shows how many");
  }

 private:
  std::uint64_t count_ = 0;
};

std::string counter_lines(const Monitor& monitor) {
  std::string text;
  for (const auto& [component, state] : monitor.components()) {
    for (const auto& [name, count] : state.counters) {
      if (count != 0) text += fmt::format("{} {} {}\n", component, name, count);
    }
  }
  return text;
}

class GuestCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.rest("COMMAND", options_.command, "What each guest runs, after --; with none, a shell");
    flags.group("Guests");
    flags.quantity("--guests", options_.guests, Unit::count, 1, guest::GuestOptions::kMostGuests,
                   "How many to boot (default 1)");
    flags.texts("--soft-roce", "GUEST", soft_roce_,
                "This guest, counted from 0, has Linux's Soft-RoCE in place of the adapter");
    flags.quantity("--timeout", timeout_, Unit::time, kMillisecond, kEndOfTime,
                   "Wall time after which everything is stopped, such as 90s");
    flags.quantity(
        "--slowdown", slowdown_, Unit::count, 1, 1000,
        "How many times longer the adapter's retry timers take in wall time (default 4)");
    flags.text("--qemu", "PROGRAM", options_.qemu, "In place of qemu-system-x86_64");
    flags.text("--cache", "DIR", cache_, "Where the kernel is kept (default ~/.cache/pvrdma-sim)");
    request_.declare_parameters(flags);
    request_.declare_simulation(flags);
    flags.group("Outputs");
    flags.toggle("--dump", dump_, "At the end, show the QPs and counters on standard error");
    flags.text("--pcap", "FILE", pcap_path_, "Every frame on the fabric");
    wave_flags_.declare(flags);
  }

  int execute() override {
    complete_options();
    const auto guests = static_cast<std::uint32_t>(options_.guests);
    params_ = SystemParams::from(request_.settings(guests), guests);
    params_.require_payload("a guest");
    if (guests > 2 && params_.switches.hops == 0) params_.switches.hops = 1;
    // rdma_cm does not negotiate: a server must take the MTU of its client's interface.
    for (std::uint32_t node = 0; node < guests; ++node) {
      options_.path_mtu = std::min(options_.path_mtu, params_.node(node).adapter.device.mtu);
    }
    wave_options_ = wave_flags_.options();
    if (pcap_path_ == "-" || (wave_options_ && wave_options_->path == "-")) {
      throw InputError("standard output is the guest's: give --pcap and --vcd a file");
    }
    choose_rtl();
    pcap_file_ = outputs_.add(pcap_path_);
    if (pcap_file_ != nullptr) pcap_file_->temp_path();
    if (wave_options_) outputs_.add_waves(wave_options_->path);
    return guest::run_guests(
        options_, [this](guest::ModelSockets sockets) { return model(std::move(sockets)); });
  }

 private:
  void complete_options() {
    for (const std::string& text : soft_roce_) {
      const bool is_number = text.find_first_not_of("0123456789") == std::string::npos;
      if (!is_number || text.empty() || text.size() > 2 || std::stoul(text) >= options_.guests) {
        throw InputError(fmt::format("--soft-roce: '{}' is not a guest; they count from 0 to {}",
                                     text, options_.guests - 1));
      }
      options_.soft_roce.insert(std::stoul(text));
    }
    if (timeout_) options_.timeout = std::chrono::milliseconds(*timeout_ / kMillisecond);
    options_.cache = cache_.empty() ? cache_folder() : std::filesystem::path(cache_);
    if (options_.cache.empty()) {
      throw InputError("neither HOME nor XDG_CACHE_HOME is set: name a folder with --cache");
    }
    options_.scripts = data_folder() / "guest";
  }

  void choose_rtl() {
    const Request request = request_.request();
    if (request.runs_user_rtl()) {
      rtl_ = &build_of(request.rtl, cosim::RtlSize::large);
      outputs_ = Outputs(design_at(request.rtl).files_read);
    }
    if (const std::optional<std::string> name = request.rtl_name()) complain("RTL " + *name);
  }

  /// Runs in the model's process.
  int model(guest::ModelSockets sockets) {
    const Request request = request_.request();
    Monitor monitor;
    LiveDiagnostics diagnostics;
    monitor.subscribe(diagnostics, 0);
    std::optional<waves::WaveWriter> waves;
    if (wave_options_) waves.emplace(monitor, *wave_options_, params_.trace);
    guest::GuestSystem system(std::move(sockets), params_,
                              cosim::slice_factory(request.slice, *rtl_, waves ? &*waves : nullptr),
                              request.seed, monitor);
    if (waves) waves->start();
    std::optional<PcapWriter> pcap;
    if (pcap_file_ != nullptr) {
      monitor.subscribe(pcap.emplace(pcap_file_->temp_path()), Monitor::kFrames);
    }

    outputs_.attempt([&] { system.run(slowdown_); });

    if (dump_) fmt::print(stderr, "{}{}", system.dump(), counter_lines(monitor));
    if (monitor.failure()) complain(describe(*monitor.failure()));
    outputs_.attempt([&] {
      const std::string warning = waves ? waves->finish() : "";
      if (!warning.empty()) complain("warning: " + warning);
    });
    outputs_.attempt([&] {
      if (!pcap) return;
      pcap->close();
      pcap_file_->commit();
    });
    return monitor.failure() || outputs_.failed() ? kExitFailed : kExitDone;
  }

  guest::GuestOptions options_;
  std::vector<std::string> soft_roce_;
  std::optional<Time> timeout_;
  std::uint64_t slowdown_ = 4;
  std::string cache_;
  bool dump_ = false;
  std::string pcap_path_;
  RequestFlags request_;
  WaveFlags wave_flags_;

  SystemParams params_;
  const cosim::RtlBuild* rtl_ = &cosim::large_rtl();
  std::optional<waves::WaveOptions> wave_options_;
  Outputs outputs_;
  OutputFile* pcap_file_ = nullptr;
};

}  // namespace

std::unique_ptr<Command> make_guest_command() { return std::make_unique<GuestCommand>(); }

}  // namespace pvrdma::sim
