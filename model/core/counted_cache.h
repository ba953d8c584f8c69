#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "model/core/cache.h"
#include "model/core/scope.h"

namespace pvrdma {

/// A cache with the counters NAME_hits and NAME_misses.
class CountedCache : public Cache {
 public:
  CountedCache(std::size_t capacity, const Scope& scope, const std::string& name)
      : Cache(capacity), hits_(scope, name + "_hits"), misses_(scope, name + "_misses") {}

  const std::uint64_t* look_up(std::uint64_t key) {
    const std::uint64_t* value = find(key);
    ++(value != nullptr ? hits_ : misses_);
    return value;
  }

 private:
  Count hits_;
  Count misses_;
};

}  // namespace pvrdma
