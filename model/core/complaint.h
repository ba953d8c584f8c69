#pragma once

#include <fmt/format.h>

#include <string>

namespace pvrdma {

/// Formats what is wrong with some input. Being cold, it takes its branch out of a packet's way.
template <typename... Arguments>
[[gnu::cold, gnu::noinline]] std::string complaint(fmt::format_string<Arguments...> text,
                                                   Arguments... arguments) {
  return fmt::vformat(text, fmt::make_format_args(arguments...));
}

}  // namespace pvrdma
