#pragma once

#include <cstdint>
#include <set>
#include <unordered_map>

namespace pvrdma::sim {

/// What is owed to the places of a working set that all QPs share. Messages for one place bring the
/// same bytes and may interleave, so they are told apart only by their number.
class PlaceLedger {
 public:
  /// With `claims`, each message's bytes are claimed at its completion.
  explicit PlaceLedger(bool claims) : claims_(claims) {}

  void expect(std::uint64_t place, std::uint32_t bytes);
  bool is_owed(std::uint64_t place, std::uint64_t bytes) const;
  /// Returns how many messages are now known to have landed.
  std::uint64_t land(std::uint64_t place, std::uint64_t bytes);
  /// False if so many have not landed.
  bool claim(std::uint64_t place, std::uint32_t bytes);

 private:
  struct Account {
    std::uint64_t owed = 0;
    std::uint64_t messages = 0;
    std::uint64_t unclaimed = 0;
  };

  bool claims_;
  std::unordered_map<std::uint64_t, Account> accounts_;
};

/// Words that all QPs add one to: each count must come back once, in whatever order.
class CountLedger {
 public:
  void expect(std::uint64_t place) { ++words_[place].issued; }
  /// False if it has come before, or no request can have seen it.
  bool take(std::uint64_t place, std::uint64_t count);

 private:
  struct Word {
    std::uint64_t issued = 0;
    std::uint64_t next = 0;  ///< All below have come.
    std::set<std::uint64_t> early;
  };

  std::unordered_map<std::uint64_t, Word> words_;
};

}  // namespace pvrdma::sim
