#include "sim/workload/place_ledger.h"

#include <utility>

namespace pvrdma::sim {

void PlaceLedger::expect(std::uint64_t place, std::uint32_t bytes) {
  Account& account = accounts_[place];
  account.owed += bytes;
  ++account.messages;
}

bool PlaceLedger::is_owed(std::uint64_t place, std::uint64_t bytes) const {
  const auto account = accounts_.find(place);
  return account != accounts_.end() && account->second.owed >= bytes;
}

std::uint64_t PlaceLedger::land(std::uint64_t place, std::uint64_t bytes) {
  Account& account = accounts_.at(place);
  account.owed -= bytes;
  if (claims_) account.unclaimed += bytes;
  if (account.owed != 0) return 0;
  const std::uint64_t messages = std::exchange(account.messages, 0);
  if (!claims_) accounts_.erase(place);
  return messages;
}

bool PlaceLedger::claim(std::uint64_t place, std::uint32_t bytes) {
  const auto found = accounts_.find(place);
  if (found == accounts_.end() || found->second.unclaimed < bytes) return false;
  found->second.unclaimed -= bytes;
  if (found->second.owed == 0 && found->second.unclaimed == 0) accounts_.erase(found);
  return true;
}

bool CountLedger::take(std::uint64_t place, std::uint64_t count) {
  Word& word = words_[place];
  if (count < word.next || count >= word.issued || !word.early.insert(count).second) return false;
  while (word.early.erase(word.next) != 0) ++word.next;
  return true;
}

}  // namespace pvrdma::sim
