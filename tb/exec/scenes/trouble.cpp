// Programs that go wrong, or that ask for what a run cannot give.

#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>
#include <x86intrin.h>

#include <array>
#include <atomic>
#include <thread>

#include "tb/exec/scenes/scene.h"

namespace {

std::atomic<bool> never = false;
volatile unsigned long sink = 1;

SCENE(crashes) {
  std::thread(pause).detach();
  usleep(10);
  *reinterpret_cast<volatile int*>(sink) = 0;
}

SCENE(deadlocks) {
  std::array<int, 2> ends{};
  CHECK(pipe(ends.data()) == 0);
  std::thread([] {
    while (!never) continue;
  }).detach();
  std::thread([&ends] { CHECK(read(ends[0], ends.data(), 1) == 1); }).join();
}

SCENE(naps_for_ever) {
  while (!never) usleep(1000);
}

SCENE(computes_for_ever) {
  for (;;) sink = sink * 6364136223846793005 + 1;
}

SCENE(counts_while_it_waits) {
  std::thread setter([] {
    usleep(50);
    never = true;
  });
  while (!never) sink = sink + 1;
  setter.join();
}

/// Prints how many microseconds some work took.
SCENE(computes) {
  const double start = microseconds();
  for (int i = 0; i < 100'000'000; ++i) sink = sink * 3 + 1;
  std::printf("%.3f\n", microseconds() - start);
}

SCENE(counts_cycles) {
  const unsigned long long start = __rdtsc();
  sleep(3600);
  std::printf("%llu\n", __rdtsc() - start);
}

SCENE(asks_for_io_uring) {
  std::array<char, 120> parameters{};
  CHECK_FAILS(syscall(SYS_io_uring_setup, 1, parameters.data()), ENOSYS);
}

SCENE(calls_outside) {
  sockaddr_un address{AF_UNIX, "outside.sock"};
  CHECK_FAILS(connect(socket(AF_UNIX, SOCK_STREAM, 0), reinterpret_cast<sockaddr*>(&address),
                      sizeof address),
              ECONNREFUSED);
}

}  // namespace
