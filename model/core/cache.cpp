#include "model/core/cache.h"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace pvrdma {

bool Cache::insert(std::uint64_t key, std::uint64_t value) {
  if (find(key) != nullptr) return false;
  const bool full = entries_.size() > capacity_;
  const std::uint32_t at = full ? evict() : add_entry();
  entries_[at].key = key;
  entries_[at].value = value;
  add_to_bucket(at);
  link_as_newest(at);
  if (policy_) policy_->on_fill(at - 1, key);
  return full;
}

void Cache::add_to_bucket(std::uint32_t at) {
  entries_[at].chain = std::exchange(buckets_[bucket_of(entries_[at].key)], at);
}

std::uint32_t Cache::evict() {
  const std::uint32_t slot = policy_ ? policy_->victim() : entries_[kNone].newer - 1;
  if (slot >= capacity_) {
    throw std::out_of_range(
        fmt::format("a replacement policy chose slot {} of a cache of {}", slot, capacity_));
  }
  const std::uint32_t victim = slot + 1;
  unlink(victim);
  std::uint32_t* link = &buckets_[bucket_of(entries_[victim].key)];
  while (*link != victim) link = &entries_[*link].chain;
  *link = entries_[victim].chain;
  return victim;
}

std::uint32_t Cache::add_entry() {
  if (2 * entries_.size() > buckets_.size()) {
    buckets_.assign(2 * buckets_.size(), kNone);
    --shift_;
    for (std::uint32_t at = 1; at < entries_.size(); ++at) add_to_bucket(at);
  }
  entries_.emplace_back();
  return static_cast<std::uint32_t>(entries_.size() - 1);
}

}  // namespace pvrdma
