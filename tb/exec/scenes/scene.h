#pragma once

// `scenes NAME` runs one scene, which exits 0 if all that it checks holds.

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <string>

inline std::map<std::string, void (*)()>& all_scenes() {
  static std::map<std::string, void (*)()> scenes;
  return scenes;
}

#define SCENE(name)                                                       \
  void name();                                                            \
  const bool name##_is_listed = all_scenes().emplace(#name, name).second; \
  void name()

inline void check_that(bool holds, const char* what, int line) {
  if (holds) return;
  std::fprintf(stderr, "line %d: %s does not hold; errno is %s\n", line, what,
               std::strerror(errno));
  std::_Exit(1);
}

#define CHECK(condition) check_that(static_cast<bool>(condition), #condition, __LINE__)
#define CHECK_FAILS(call, error) CHECK((call) == -1 && errno == (error))

inline double microseconds() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e6 * static_cast<double>(time.tv_sec) + 1e-3 * static_cast<double>(time.tv_nsec);
}

/// Since `start`. On Linux itself, which shows that a scene expects the right things, only the
/// lower bound holds.
inline bool took(double start, double expected_us) {
  constexpr double kWakeUps = 10;
  const double spent = microseconds() - start;
  return spent >= expected_us - 0.01 &&
         (std::getenv("PVRDMA_DEVICE") == nullptr || spent <= expected_us + kWakeUps);
}
