#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace pvrdma::sim::guest {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_ = -1;
};

/// Returns `result`, or throws std::system_error with errno and `action` if it is negative.
int checked(int result, std::string_view action);

/// Two connected stream sockets. Like every descriptor made here, they close on exec.
std::pair<Descriptor, Descriptor> socket_pair();
Descriptor listen_at(const std::string& path);
/// Waits until all is written. Throws std::system_error with `name`.
void write_all(int descriptor, std::string_view bytes, std::string_view name);

}  // namespace pvrdma::sim::guest
