#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <type_traits>

namespace pvrdma {

/// Holds a lambda with a few plain captures in place. std::function would allocate for it.
template <typename Argument>
class Callback {
 public:
  Callback() = default;

  template <typename Lambda>
    requires std::is_invocable_v<const Lambda&, Argument> && (!std::is_same_v<Lambda, Callback>)
  Callback(Lambda lambda)  // NOLINT(*-explicit-*): converts as std::function does.
      : call_([](const void* stored, Argument argument) {
          (*static_cast<const Lambda*>(stored))(argument);
        }) {
    static_assert(std::is_trivially_copyable_v<Lambda> && sizeof(Lambda) <= sizeof storage_);
    new (storage_.data()) Lambda(lambda);
  }

  explicit operator bool() const { return call_ != nullptr; }
  void operator()(Argument argument) const { call_(storage_.data(), argument); }

 private:
  void (*call_)(const void*, Argument) = nullptr;
  alignas(void*) std::array<std::byte, 48> storage_{};
};

}  // namespace pvrdma
