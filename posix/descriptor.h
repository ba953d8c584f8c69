#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace pvrdma::posix {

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
  /// For a caller that must know whether close() fails.
  int release() { return std::exchange(number_, -1); }
  /// A name by which this process and its forks can open the file again, even if it has no other.
  std::string path() const { return "/proc/self/fd/" + std::to_string(number_); }

 private:
  int number_ = -1;
};

/// Returns `result`, or throws std::system_error with errno and `action` if it is negative.
int checked(int result, std::string_view action);

/// Two connected stream sockets. Like every descriptor made in this folder, they close on exec.
std::pair<Descriptor, Descriptor> socket_pair();

/// Waits until all is written. Throws std::system_error with `name`.
void write_all(int descriptor, std::string_view bytes, std::string_view name);

/// Waits for some bytes and appends them. False at the end of the input, or on an error.
bool read_some(int descriptor, std::string& into);

/// Throws std::system_error, naming the file.
std::string read_file(const std::string& path);
/// Creates or truncates the file. Throws std::system_error, naming it.
void write_file(const std::string& path, std::string_view content);

}  // namespace pvrdma::posix
