#include "model/core/policy_registry.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "model/core/input_error.h"
#include "model/core/random.h"

namespace pvrdma {
namespace {

/// Round robin, with longer turns: of a whole message, or of all that the QP has.
class LongTurns final : public SchedulerPolicy {
 public:
  explicit LongTurns(bool drains) : drains_(drains) {}
  void add(const Ready& ready) override {
    const bool keeps_turn = ready.had_turn && (drains_ || ready.mid_message);
    turns_.insert(keeps_turn ? turns_.begin() : turns_.end(), ready.qp);
  }
  std::uint32_t take(Time /*now*/) override {
    const std::uint32_t qp = turns_.front();
    turns_.pop_front();
    return qp;
  }

 private:
  bool drains_;
  std::deque<std::uint32_t> turns_;
};

class FirstInFirstOut final : public ReplacementPolicy {
 public:
  explicit FirstInFirstOut(std::uint32_t slots) : slots_(slots) {}
  void on_fill(std::uint32_t slot, std::uint64_t /*key*/) override { next_ = (slot + 1) % slots_; }
  void on_hit(std::uint32_t /*slot*/) override {}
  std::uint32_t victim() override { return next_; }

 private:
  std::uint32_t slots_;
  std::uint32_t next_ = 0;
};

/// Like a shift register in hardware, it is the same whatever the run's seed.
class AnySlot final : public ReplacementPolicy {
 public:
  explicit AnySlot(std::uint32_t slots) : slots_(slots) {}
  void on_fill(std::uint32_t /*slot*/, std::uint64_t /*key*/) override {}
  void on_hit(std::uint32_t /*slot*/) override {}
  std::uint32_t victim() override { return static_cast<std::uint32_t>(random_.below(slots_)); }

 private:
  std::uint32_t slots_;
  Random random_{0, "replacement"};
};

template <typename Make>
using Named = std::vector<std::pair<std::string, Make>>;

struct Registry {
  Named<MakeScheduler> schedulers{
      {kRoundRobin, nullptr},
      {"whole_messages", [] { return std::make_unique<LongTurns>(false); }},
      {"drain", [] { return std::make_unique<LongTurns>(true); }}};
  Named<MakeReplacement> replacements{
      {kLeastRecentlyUsed, nullptr},
      {"fifo", [](std::uint32_t slots) { return std::make_unique<FirstInFirstOut>(slots); }},
      {"random", [](std::uint32_t slots) { return std::make_unique<AnySlot>(slots); }}};
  Named<MakeCongestionControl> controls{{kNoControl, nullptr}, {kDcqcn, nullptr}, {kHpcc, nullptr}};
  std::map<std::string, CongestionControl::Needs> needs{
      {kNoControl, {}},
      {kDcqcn, {.ecn = true, .cnps = true}},
      {kHpcc, {.ack_every = 1, .hop_records = true}}};
  std::string refusal;
};

Registry& registry() {
  static Registry all;
  return all;
}

template <typename Make>
auto find_policy(const Named<Make>& policies, const std::string& name) {
  return std::ranges::find(policies, name, &std::pair<std::string, Make>::first);
}

// It cannot throw, since it runs while a library is being loaded.
template <typename Make>
bool add_policy(Named<Make>& policies, const std::string& name, Make make) {
  if (name.empty() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    registry().refusal = fmt::format(
        "the policy's name '{}' is not made of lower-case letters, digits and underscores", name);
  } else if (find_policy(policies, name) != policies.end()) {
    registry().refusal = fmt::format("there is already a policy named '{}'", name);
  } else if (!make) {
    registry().refusal = fmt::format("the policy '{}' has no function that makes it", name);
  } else {
    policies.emplace_back(name, std::move(make));
  }
  return true;
}

template <typename Make>
std::vector<std::string> names_of(const Named<Make>& policies) {
  std::vector<std::string> names;
  names.reserve(policies.size());
  for (const auto& policy : policies) names.push_back(policy.first);
  return names;
}

template <typename Make, typename... Arguments>
Make::result_type make_policy(const Named<Make>& policies, const std::string& name,
                              Arguments... arguments) {
  check_policy_names();
  const auto found = find_policy(policies, name);
  if (found == policies.end()) throw unknown_name("policy", name, names_of(policies));
  if (!found->second) return nullptr;
  auto policy = found->second(arguments...);
  if (!policy) throw InputError(fmt::format("the function of the policy '{}' made nothing", name));
  return policy;
}

}  // namespace

bool add_scheduler(const std::string& name, MakeScheduler make) {
  return add_policy(registry().schedulers, name, std::move(make));
}

bool add_replacement(const std::string& name, MakeReplacement make) {
  return add_policy(registry().replacements, name, std::move(make));
}

bool add_congestion_control(const std::string& name, CongestionControl::Needs needs,
                            MakeCongestionControl make) {
  registry().needs.emplace(name, needs);
  return add_policy(registry().controls, name, std::move(make));
}

std::vector<std::string> congestion_control_names() { return names_of(registry().controls); }
std::vector<std::string> scheduler_names() { return names_of(registry().schedulers); }

std::vector<std::string> replacement_names() { return names_of(registry().replacements); }

std::size_t policies_added() {
  return registry().schedulers.size() + registry().replacements.size() + registry().controls.size();
}

void check_policy_names() {
  if (!registry().refusal.empty()) throw InputError(registry().refusal);
}

std::unique_ptr<SchedulerPolicy> make_scheduler(const std::string& name) {
  return make_policy(registry().schedulers, name);
}

std::unique_ptr<ReplacementPolicy> make_replacement(const std::string& name, std::size_t slots) {
  return make_policy(registry().replacements, name, static_cast<std::uint32_t>(slots));
}

std::unique_ptr<CongestionControl> make_congestion_control(const std::string& name,
                                                           const CongestionControl::Start& start) {
  return make_policy(registry().controls, name, start);
}

CongestionControl::Needs needs_of_control(const std::string& name) {
  return registry().needs.at(name);
}

}  // namespace pvrdma
