#include "sim/guest/launcher.h"

#include <fmt/format.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <stdexcept>
#include <utility>

#include "model/core/input_error.h"
#include "posix/temporary.h"
#include "sim/guest/guest.h"
#include "sim/guest/image.h"

namespace pvrdma::sim::guest {
namespace {

using WallClock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto kLongestBoot = 600s;
/// A peer of a command that failed may wait for it for ever.
constexpr auto kGraceAfterFailure = 15s;
/// The model refused its settings, which the program reports as bad input.
constexpr int kExitBadModel = 2;

/// Turns signals into input. They stay blocked, so that the outputs are completed whatever comes.
posix::Descriptor catch_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGCHLD}) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return posix::Descriptor(posix::checked(signalfd(-1, &signals, SFD_CLOEXEC), "catch signals"));
}

class Launcher {
 public:
  explicit Launcher(const GuestOptions& options)
      : options_(options), qemu_(Qemu::find(options.qemu)), image_(prepare_image(options)) {
    for (std::uint32_t index = 0; index < options.guests; ++index) {
      guests_.emplace_back(options, index, scratch_.path() / std::to_string(index));
    }
  }

  int run(const GuestModel& model) {
    start_model(model);
    std::string trouble;
    try {
      supervise();
    } catch (const std::runtime_error& error) {
      trouble = error.what();
    }
    for (Guest& guest : guests_) guest.halt();
    to_model_.send("stop\n");
    model_->wait();
    if (!booted_ && model_->exit_code() == kExitBadModel) return kExitBadModel;

    if (trouble.empty() && model_->exit_code() != 0) trouble = fate_of_model();
    if (!trouble.empty()) report(trouble);
    return first_failure_.value_or(trouble.empty() ? EXIT_SUCCESS : EXIT_FAILURE);
  }

 private:
  using State = Guest::State;

  void start_model(const GuestModel& model) {
    auto ends = posix::socket_pair();
    to_model_ = StreamSocket(std::move(ends.first));
    models_ends_ = {.protocol = qemu_.protocol, .launcher = std::move(ends.second)};
    for (Guest& guest : guests_) models_ends_.guests.push_back(guest.connect_model(qemu_.protocol));
    model_.emplace([&] {
      try {
        return model(std::move(models_ends_));
      } catch (const InputError& error) {
        fmt::print(stderr, "pvrdma-sim: {}\n", error.what());
        return kExitBadModel;
      }
    });
  }

  void supervise() {
    Poller poller;
    while (!std::ranges::all_of(guests_, &Guest::has_delivered_output)) {
      poller.watch(signals_.get(), POLLIN, [this] { read_signal(); });
      to_model_.watch(poller, [this] { boot_once_model_is_ready(); });
      for (Guest& guest : guests_) guest.watch(poller);
      poller.wait(100ms);
      poller.dispatch();
      check_health();
      coordinate();
    }
  }

  void read_signal() const {
    signalfd_siginfo info{};
    if (read(signals_.get(), &info, sizeof info) <= 0 || info.ssi_signo == SIGCHLD) return;
    const int signal = static_cast<int>(info.ssi_signo);
    throw std::runtime_error(fmt::format("stopped by signal {} ({})", signal, strsignal(signal)));
  }

  void boot_once_model_is_ready() {
    if (!to_model_.take_line()) return;
    booted_ = true;
    for (Guest& guest : guests_) guest.boot(qemu_, image_);
  }

  void check_health() {
    if (model_->has_ended()) throw std::runtime_error(fate_of_model());
    for (Guest& guest : guests_) {
      if (const auto death = guest.death()) throw std::runtime_error(*death);
    }
    const auto now = WallClock::now();
    if (options_.timeout && now > started_ + *options_.timeout) {
      const std::chrono::duration<double> limit = *options_.timeout;
      throw std::runtime_error(fmt::format("timed out after {} s", limit.count()));
    }
    if (now > started_ + kLongestBoot && any_in(State::booting)) {
      throw std::runtime_error(fmt::format("a guest did not boot in {} s", kLongestBoot.count()));
    }
    if (first_failure_ && now > failed_at_ + kGraceAfterFailure && any_in(State::running)) {
      throw std::runtime_error(
          fmt::format("a command exited with code {}, and another guest's was "
                      "still running {} s later",
                      *first_failure_, kGraceAfterFailure.count()));
    }
  }

  void coordinate() {
    const bool one_ended = any_in(State::exited);
    const bool all_came = std::ranges::all_of(guests_, &Guest::is_at_barrier);
    const bool in_step = all_in(State::ready) || all_in(State::exited);
    for (Guest& guest : guests_) {
      if (guest.state() == State::exited && guest.exit_code() != 0 && !first_failure_) {
        first_failure_ = guest.exit_code();
        failed_at_ = WallClock::now();
      }
      if (guest.is_at_barrier() && (all_came || one_ended)) guest.leave_barrier(all_came);
      if (in_step) guest.advance();
    }
  }

  std::string fate_of_model() const {
    if (model_->exit_code() == EXIT_FAILURE) return "the model failed, for the reason given above";
    return "the model " + model_->fate();
  }

  bool any_in(State state) const { return std::ranges::count(guests_, state, &Guest::state) > 0; }
  bool all_in(State state) const {
    return std::ranges::count(guests_, state, &Guest::state) == std::ssize(guests_);
  }

  void report(const std::string& trouble) const {
    if (booted_) {
      for (const Guest& guest : guests_) fmt::print(stderr, "pvrdma-sim: {}", guest.end_of_log());
    }
    fmt::print(stderr, "pvrdma-sim: {}\n", trouble);
  }

  const GuestOptions& options_;
  Qemu qemu_;
  std::filesystem::path image_;
  posix::Descriptor signals_ = catch_signals();
  posix::TemporaryFolder scratch_;
  std::deque<Guest> guests_;
  StreamSocket to_model_;
  /// Kept open here too, since a QEMU that loses its device floods its log.
  ModelSockets models_ends_;
  std::optional<posix::Subprocess> model_;
  bool booted_ = false;
  WallClock::time_point started_ = WallClock::now();
  std::optional<int> first_failure_;
  WallClock::time_point failed_at_;
};

}  // namespace

int run_guests(const GuestOptions& options, const GuestModel& model) {
  require_packages(options);
  return Launcher(options).run(model);
}

}  // namespace pvrdma::sim::guest
