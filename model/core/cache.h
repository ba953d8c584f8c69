#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "model/core/policies.h"

namespace pvrdma {

/// A fully associative cache. It takes memory as it fills, and allocates nothing once full.
class Cache {
 public:
  /// Without a policy, it evicts the least recently used entry.
  explicit Cache(std::size_t capacity, std::unique_ptr<ReplacementPolicy> policy = nullptr)
      : policy_(std::move(policy)), capacity_(capacity) {}

  /// Null on a miss.
  const std::uint64_t* find(std::uint64_t key) {
    for (std::uint32_t at = buckets_[bucket_of(key)]; at != kNone; at = entries_[at].chain) {
      if (entries_[at].key != key) continue;
      if (policy_) [[unlikely]] {
        policy_->on_hit(at - 1);
      } else if (entries_[kNone].older != at) {
        unlink(at);
        link_as_newest(at);
      }
      return &entries_[at].value;
    }
    return nullptr;
  }

  /// Does nothing but refresh a key that is present. Returns whether it evicted another.
  bool insert(std::uint64_t key, std::uint64_t value = 0);

 private:
  /// Entry zero ends the hash chains, and closes the age list into a ring.
  static constexpr std::uint32_t kNone = 0;

  struct Entry {
    std::uint64_t key = 0;
    std::uint64_t value = 0;
    std::uint32_t newer = kNone;
    std::uint32_t older = kNone;
    std::uint32_t chain = kNone;
  };

  std::size_t bucket_of(std::uint64_t key) const {
    constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    // Keys in a run, such as the pages of a message, share a cache line of buckets.
    constexpr std::uint64_t kRun = 16;
    return (((key / kRun * kGoldenRatio) >> shift_) ^ key % kRun) & (buckets_.size() - 1);
  }
  void unlink(std::uint32_t at) {
    entries_[entries_[at].newer].older = entries_[at].older;
    entries_[entries_[at].older].newer = entries_[at].newer;
  }
  void link_as_newest(std::uint32_t at) {
    entries_[at].newer = kNone;
    entries_[at].older = entries_[kNone].older;
    entries_[entries_[at].older].newer = at;
    entries_[kNone].older = at;
  }
  void add_to_bucket(std::uint32_t at);
  std::uint32_t evict();
  std::uint32_t add_entry();

  std::unique_ptr<ReplacementPolicy> policy_;
  std::vector<Entry> entries_{1};
  std::vector<std::uint32_t> buckets_{kNone, kNone};
  unsigned shift_ = 63;
  std::size_t capacity_;
};

}  // namespace pvrdma
