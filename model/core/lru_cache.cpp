#include "model/core/lru_cache.h"

#include <utility>

namespace pvrdma {

void LruCache::insert(std::uint64_t key, std::uint64_t value) {
  if (find(key) != nullptr) return;
  const std::uint32_t at = entries_.size() > capacity_ ? evict() : add_entry();
  entries_[at].key = key;
  entries_[at].value = value;
  add_to_bucket(at);
  link_as_newest(at);
}

void LruCache::add_to_bucket(std::uint32_t at) {
  entries_[at].chain = std::exchange(buckets_[bucket_of(entries_[at].key)], at);
}

std::uint32_t LruCache::evict() {
  const std::uint32_t oldest = entries_[kNone].newer;
  unlink(oldest);
  std::uint32_t* link = &buckets_[bucket_of(entries_[oldest].key)];
  while (*link != oldest) link = &entries_[*link].chain;
  *link = entries_[oldest].chain;
  return oldest;
}

std::uint32_t LruCache::add_entry() {
  if (2 * entries_.size() > buckets_.size()) {
    buckets_.assign(2 * buckets_.size(), kNone);
    --shift_;
    for (std::uint32_t at = 1; at < entries_.size(); ++at) add_to_bucket(at);
  }
  entries_.emplace_back();
  return static_cast<std::uint32_t>(entries_.size() - 1);
}

}  // namespace pvrdma
