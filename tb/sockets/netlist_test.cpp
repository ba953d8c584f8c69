// The drawing against the elaborated adapter, and modules of a user's own in the wrong places.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sim/system/system.h"
#include "tb/sockets/checked_link.h"
#include "tb/sockets/drawing.h"

namespace pvrdma::test {
namespace {

using AnyInitiator = tlm::tlm_base_initiator_socket_b<>;
using AnyTarget = tlm::tlm_base_target_socket_b<>;

template <typename Socket>
void collect_sockets(const sc_core::sc_object& parent, const std::string& prefix,
                     std::map<std::string, Socket*>& found) {
  for (sc_core::sc_object* child : parent.get_child_objects()) {
    const std::string name = prefix + child->basename();
    if (auto* socket = dynamic_cast<Socket*>(child)) found[name] = socket;
    if (dynamic_cast<sc_core::sc_module*>(child) != nullptr)
      collect_sockets(*child, name + ".", found);
  }
}

bool is_outer(const std::string& socket) { return socket.find('.') == std::string::npos; }

TEST(Drawing, HasEverySocketAndBindingOfTheElaboratedAdapter) {
  const sim::System system;
  std::map<std::string, AnyInitiator*> initiators;
  std::map<std::string, AnyTarget*> targets;
  collect_sockets(system.adapter(0), "", initiators);
  collect_sockets(system.adapter(0), "", targets);

  // Where a call to each socket ends, for those that take calls and for those that make them.
  std::multimap<const sc_core::sc_interface*, std::string> callers;
  std::multimap<const sc_core::sc_interface*, std::string> callees;
  for (const auto& [name, socket] : initiators)
    (is_outer(name) ? callees : callers).emplace(socket->get_base_port().get_interface(), name);
  for (const auto& [name, socket] : targets)
    (is_outer(name) ? callers : callees).emplace(&socket->get_base_interface(), name);

  std::vector<Binding> elaborated;
  for (const auto& [end, caller] : callers) {
    ASSERT_EQ(callees.count(end), 1) << caller;
    elaborated.push_back({caller, callees.find(end)->second});
  }
  EXPECT_EQ(callees.size(), callers.size());
  EXPECT_THAT(drawn_bindings(), testing::UnorderedElementsAreArray(elaborated));
}

std::string refusal_of(const std::string& place) {
  Reports reports;
  CheckedLink link("mine", Manner::wire);
  try {
    const Adapter adapter("adapter", reports, {.modules = {{place, &link}}});
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return {};
}

TEST(OwnModule, InAnUnknownPlaceGetsTheNearestName) {
  EXPECT_THAT(refusal_of("pagewalker"), testing::HasSubstr("did you mean 'page_walker'"));
}

TEST(OwnModule, WithoutTheSocketsOfItsPlaceIsToldWhichItLacks) {
  EXPECT_THAT(refusal_of("page_walker"), testing::HasSubstr("initiator socket named 'dma'"));
}

TEST(OwnModule, CannotReplaceOneOfTheTwoThatShareTheObjects) {
  EXPECT_THAT(refusal_of("qp_engine"), testing::HasSubstr("both or neither"));
}

}  // namespace
}  // namespace pvrdma::test
