#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <list>

#include "model/core/cache.h"
#include "model/core/fifo.h"
#include "model/core/random.h"

namespace pvrdma {
namespace {

TEST(Fifo, BehavesAsADeque) {
  Random random(1, "fifo");
  Fifo<int> fifo;
  std::deque<int> plain;
  for (int i = 0; i < 5000; ++i) {
    if (plain.empty() || random.chance(0.55)) {
      fifo.push(i);
      plain.push_back(i);
    } else {
      ASSERT_EQ(fifo.pop(), plain.front());
      plain.pop_front();
    }
    ASSERT_EQ(fifo.size(), plain.size());
  }
}

TEST(Cache, HitsExactlyWhenAPlainListDoes) {
  for (const std::size_t capacity : {1, 2, 37}) {
    Random random(capacity, "cache");
    Cache cache(capacity);
    std::list<std::uint64_t> plain;
    for (int i = 0; i < 5000; ++i) {
      const std::uint64_t key = random.below(2 * capacity + 1);
      const std::uint64_t* value = cache.find(key);
      ASSERT_EQ(value != nullptr, plain.remove(key) == 1);
      ASSERT_TRUE(value == nullptr || *value == ~key);
      cache.insert(key, ~key);
      plain.push_front(key);
      plain.resize(std::min(plain.size(), capacity));
    }
  }
}

}  // namespace
}  // namespace pvrdma
