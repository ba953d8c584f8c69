#pragma once

#include <string>

#include "model/core/input_error.h"

namespace pvrdma::sim {

/// The message of the InputError that the action throws.
template <typename Action>
std::string refusal_of(const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace pvrdma::sim
