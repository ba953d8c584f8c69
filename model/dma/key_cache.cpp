#include "model/dma/key_cache.h"

#include <utility>

namespace pvrdma {

KeyCache::KeyCache(const DmaParams& params, const Scope& scope, Pass fetch, Pass resume)
    : keys_(params.key_entries, scope, "dma.key"),
      key_size_(static_cast<std::uint32_t>(params.key_size)),
      fetch_(std::move(fetch)),
      resume_(std::move(resume)) {}

bool KeyCache::has_key(std::uint64_t region, DmaAccess access) {
  if (keys_.look_up(region) != nullptr) return true;
  Miss& miss = misses_[region];
  miss.waiting.push_back(access);
  if (miss.read) return false;
  miss.read = DmaRequest::make(DmaPurpose::memory_key, {.region = region});
  DmaRequest& read = *miss.read;
  read.prepare(tlm::TLM_IGNORE_COMMAND, 0, read.own_data(key_size_));
  fetch_({&read, &read.tag});
  return false;
}

void KeyCache::on_response(const Payload& read, Time at) {
  arrivals_.push(at, read.get_extension<RegionTag>()->region);
}

void KeyCache::fill(std::uint64_t region) {
  keys_.insert(region);
  const Miss miss = std::move(misses_.extract(region).mapped());
  for (const DmaAccess access : miss.waiting) resume_(access);
}

}  // namespace pvrdma
