// Scenes that hold on Linux itself too.

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <numeric>
#include <thread>
#include <vector>

#include "tb/exec/scenes/scene.h"

namespace {

std::atomic<int> signals_caught = 0;

void catch_signal(int signal, int flags = 0) {
  struct sigaction action{};
  action.sa_handler = [](int) { ++signals_caught; };
  action.sa_flags = flags;
  sigaction(signal, &action, nullptr);
}

void alarm_in(long us) {
  const itimerval timer{.it_value = {0, us}};
  CHECK(setitimer(ITIMER_REAL, &timer, nullptr) == 0);
}

std::array<int, 2> make_pipe() {
  std::array<int, 2> ends{};
  CHECK(pipe(ends.data()) == 0);
  return ends;
}

template <typename Body>
pid_t in_child(Body body) {
  const pid_t child = fork();
  if (child != 0) return child;
  body();
  std::_Exit(0);
}

int status_of(pid_t child) {
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child);
  return status;
}

sockaddr* generic(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }

/// Bound to a free port of the loopback address, which `address` gets.
int bound_socket(int type, sockaddr_in& address) {
  const int made = socket(AF_INET, type, 0);
  address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  CHECK(bind(made, generic(address), size) == 0 && getsockname(made, generic(address), &size) == 0);
  return made;
}

SCENE(sleeps) {
  double start = microseconds();
  usleep(30'000);
  CHECK(took(start, 30'000));
  start = microseconds();
  const auto ends = make_pipe();
  pollfd file{ends[0], POLLIN};
  CHECK(poll(&file, 1, 20) == 0 && took(start, 20'000));
  start = microseconds();
  fd_set readable{};
  FD_SET(ends[0], &readable);
  timeval limit{0, 1500};
  CHECK(select(ends[0] + 1, &readable, nullptr, nullptr, &limit) == 0 && took(start, 1500));
  CHECK(!FD_ISSET(ends[0], &readable) && limit.tv_usec == 0);
  start = microseconds();
  while (microseconds() - start < 200) continue;
  CHECK(took(start, 200));
  const timespec malformed{0, 1'000'000'000};
  CHECK_FAILS(nanosleep(&malformed, nullptr), EINVAL);
  timespec unused{};
  CHECK_FAILS(clock_gettime(1234, &unused), EINVAL);
  CHECK_FAILS(read(999, &limit, 1), EBADF);
}

SCENE(timers) {
  double start = microseconds();
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  const itimerspec every{{0, 10'000'000}, {0, 10'000'000}};
  CHECK(timerfd_settime(timer, 0, &every, nullptr) == 0);
  const int poller = epoll_create1(0);
  epoll_event event{.events = EPOLLIN};
  CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, timer, &event) == 0);
  CHECK(epoll_wait(poller, &event, 1, -1) == 1 && took(start, 10'000));
  usleep(25'000);
  std::uint64_t expiries = 0;
  CHECK(read(timer, &expiries, sizeof expiries) == sizeof expiries && expiries >= 3);
  close(timer);

  static sem_t rung;
  sem_init(&rung, 0, 0);
  sigevent in_thread{.sigev_notify = SIGEV_THREAD};
  in_thread.sigev_notify_function = [](sigval) { sem_post(&rung); };
  timer_t id{};
  const itimerspec once{.it_value = {0, 5'000'000}};
  CHECK(timer_create(CLOCK_MONOTONIC, &in_thread, &id) == 0);
  start = microseconds();
  CHECK(timer_settime(id, 0, &once, nullptr) == 0 && sem_wait(&rung) == 0 && took(start, 5000));
  CHECK(alarm(7) == 0 && alarm(0) == 7);
}

SCENE(signals) {
  const auto ends = make_pipe();
  char byte = 0;
  catch_signal(SIGALRM);
  alarm_in(50'000);
  CHECK_FAILS(read(ends[0], &byte, 1), EINTR);
  timespec left{};
  const timespec long_time{100, 0};
  alarm_in(50'000);
  CHECK_FAILS(nanosleep(&long_time, &left), EINTR);
  CHECK(left.tv_sec > 90 && left.tv_sec < 100 && signals_caught == 2);

  catch_signal(SIGALRM, SA_RESTART);
  alarm_in(1000);
  const pid_t writer = in_child([&] {
    usleep(50'000);
    CHECK(write(ends[1], "x", 1) == 1);
  });
  CHECK(read(ends[0], &byte, 1) == 1 && signals_caught == 3 && status_of(writer) == 0);

  sigset_t blocked{};
  const sigset_t none{};
  sigaddset(&blocked, SIGALRM);
  sigprocmask(SIG_BLOCK, &blocked, nullptr);
  alarm_in(1000);
  CHECK(usleep(5000) == 0 && signals_caught == 3);
  CHECK_FAILS(ppoll(nullptr, 0, nullptr, &none), EINTR);
  alarm_in(1000);
  CHECK_FAILS(sigsuspend(&none), EINTR);
  alarm_in(1000);
  CHECK(sigwaitinfo(&blocked, nullptr) == SIGALRM && signals_caught == 5);
}

SCENE(threads) {
  static std::mutex mutex;
  static std::condition_variable changed;
  static int turn = 0;
  std::vector<std::thread> players;
  players.reserve(4);
  for (int player = 0; player < 4; ++player) {
    players.emplace_back([player] {
      for (int round = 0; round < 10; ++round) {
        std::unique_lock lock(mutex);
        changed.wait(lock, [player] { return turn % 4 == player; });
        ++turn;
        changed.notify_all();
      }
    });
  }
  for (std::thread& player : players) player.join();
  std::unique_lock lock(mutex);
  const double start = microseconds();
  CHECK(!changed.wait_for(lock, std::chrono::milliseconds(3), [] { return turn != 40; }));
  CHECK(took(start, 3000));
  std::thread([] { usleep(1000); }).detach();
  pthread_exit(nullptr);
}

SCENE(spins) {
  // Neither side makes a call between its turns.
  auto* turn = static_cast<std::atomic<int>*>(
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  const auto play = [turn](int side) {
    for (int next = side; next < 20; next += 2) {
      while (*turn != next) continue;
      ++*turn;
    }
  };
  const pid_t other = in_child([&] { play(1); });
  play(0);
  CHECK(status_of(other) == 0);

  const double start = microseconds();
  std::thread setter([turn] {
    usleep(2000);
    *turn = 0;
  });
  while (*turn != 0) continue;
  CHECK(took(start, 2000));
  setter.join();
}

SCENE(processes) {
  const pid_t sleeper = in_child([] { std::thread(pause).join(); });
  usleep(1000);
  CHECK(waitpid(sleeper, nullptr, WNOHANG) == 0 && kill(sleeper, SIGKILL) == 0);
  CHECK(WTERMSIG(status_of(sleeper)) == SIGKILL);
  CHECK(WEXITSTATUS(status_of(in_child([] {
          std::thread([] { execl("/bin/sh", "sh", "-c", "exit 5", nullptr); }).join();
        }))) == 5);
  std::string name = "true";
  std::array<char*, 2> arguments{name.data()};
  pid_t spawned = 0;
  siginfo_t info{};
  CHECK(posix_spawnp(&spawned, "true", nullptr, nullptr, arguments.data(), environ) == 0);
  CHECK(waitid(P_PID, spawned, &info, WEXITED) == 0 && info.si_status == 0);
  CHECK_FAILS(wait(nullptr), ECHILD);

  const std::string fifo = "/dev/shm/scene" + std::to_string(getpid());
  CHECK(mkfifo(fifo.c_str(), S_IRWXU) == 0);
  const pid_t writer = in_child([&] {
    usleep(2000);
    CHECK(write(open(fifo.c_str(), O_WRONLY), "x", 1) == 1);
  });
  char byte = 0;
  CHECK(read(open(fifo.c_str(), O_RDONLY), &byte, 1) == 1 && status_of(writer) == 0);
  const int locked = open(fifo.c_str(), O_RDWR);
  CHECK(flock(locked, LOCK_EX) == 0);
  const pid_t next = in_child([&] { CHECK(flock(open(fifo.c_str(), O_RDWR), LOCK_EX) == 0); });
  usleep(2000);
  CHECK(waitpid(next, nullptr, WNOHANG) == 0 && flock(locked, LOCK_UN) == 0 &&
        status_of(next) == 0);
  unlink(fifo.c_str());
}

SCENE(sockets) {
  sockaddr_in server{};
  const int listener = bound_socket(SOCK_STREAM, server);
  CHECK_FAILS(bind(socket(AF_INET, SOCK_STREAM, 0), generic(server), sizeof server), EADDRINUSE);
  CHECK_FAILS(connect(socket(AF_INET, SOCK_STREAM, 0), generic(server), sizeof server),
              ECONNREFUSED);
  CHECK(listen(listener, 1) == 0);
  // Far more than any buffer holds, in one call on each side.
  std::vector<int> sent(4 << 20);
  std::iota(sent.begin(), sent.end(), 0);
  const auto size = static_cast<ssize_t>(sent.size() * sizeof(int));
  const pid_t client = in_child([&] {
    const int own = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(connect(own, generic(server), sizeof server) == 0 &&
          write(own, sent.data(), size) == size);
  });
  sockaddr_in peer{};
  socklen_t length = sizeof peer;
  const int accepted = accept(listener, generic(peer), &length);
  CHECK(peer.sin_family == AF_INET && peer.sin_addr.s_addr == server.sin_addr.s_addr);
  std::vector<int> received(sent.size());
  CHECK(recv(accepted, received.data(), size, MSG_WAITALL) == size && received == sent);
  CHECK(status_of(client) == 0 && read(accepted, received.data(), 1) == 0);
  CHECK(write(accepted, "x", 1) == 1);

  const int datagrams = bound_socket(SOCK_DGRAM, server);
  const timeval limit{0, 20'000};
  CHECK(setsockopt(datagrams, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
  CHECK_FAILS(recv(datagrams, received.data(), 9, 0), EAGAIN);
  CHECK(sendto(socket(AF_INET, SOCK_DGRAM, 0), "abc", 3, 0, generic(server), sizeof server) == 3);
  CHECK(recv(datagrams, received.data(), 9, 0) == 3);
}

}  // namespace
