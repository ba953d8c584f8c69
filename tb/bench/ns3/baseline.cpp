#include <ns3/inet-socket-address.h>
#include <ns3/internet-stack-helper.h>
#include <ns3/ipv4-address-helper.h>
#include <ns3/point-to-point-helper.h>
#include <ns3/simulator.h>
#include <ns3/socket.h>
#include <ns3/string.h>
#include <ns3/udp-socket-factory.h>
#include <ns3/uinteger.h>

#include <array>
#include <stdexcept>

#include "tb/bench/sample.h"

namespace pvrdma::bench {
namespace {

constexpr int kDatagrams = 20'000;
constexpr std::uint16_t kPort = 4791;

struct UdpFlow {
  void send() {
    sender->Send(ns3::Create<ns3::Packet>(payload.data(), payload.size()));
    // Just above the time that one takes on the wire, so that no queue builds.
    if (++sent < kDatagrams) ns3::Simulator::Schedule(ns3::NanoSeconds(335), &UdpFlow::send, this);
  }
  void on_datagram(ns3::Ptr<ns3::Socket> socket) {
    ns3::Address from;
    while (const ns3::Ptr<ns3::Packet> packet = socket->RecvFrom(from)) {
      packet->CopyData(payload.data(), payload.size());
      socket->SendTo(ns3::Create<ns3::Packet>(20), 0, from);
    }
  }
  void on_reply(ns3::Ptr<ns3::Socket> socket) {
    while (socket->Recv()) ++replies;
  }

  ns3::Ptr<ns3::Socket> sender;
  std::array<std::uint8_t, 4096> payload{};
  int sent = 0;
  int replies = 0;
};

}  // namespace

Sample ns3_baseline() {
  ns3::NodeContainer nodes;
  nodes.Create(2);
  ns3::PointToPointHelper cable;
  cable.SetDeviceAttribute("DataRate", ns3::StringValue("100Gbps"));
  cable.SetDeviceAttribute("Mtu", ns3::UintegerValue(9000));
  cable.SetChannelAttribute("Delay", ns3::StringValue("1us"));
  const ns3::NetDeviceContainer devices = cable.Install(nodes);
  ns3::InternetStackHelper().Install(nodes);
  const ns3::Ipv4InterfaceContainer addresses =
      ns3::Ipv4AddressHelper("10.0.0.0", "255.255.255.0").Assign(devices);

  UdpFlow flow{ns3::Socket::CreateSocket(nodes.Get(0), ns3::UdpSocketFactory::GetTypeId())};
  const ns3::Ptr<ns3::Socket> receiver =
      ns3::Socket::CreateSocket(nodes.Get(1), ns3::UdpSocketFactory::GetTypeId());
  receiver->Bind(ns3::InetSocketAddress(ns3::Ipv4Address::GetAny(), kPort));
  receiver->SetRecvCallback(ns3::MakeCallback(&UdpFlow::on_datagram, &flow));
  flow.sender->Connect(ns3::InetSocketAddress(addresses.GetAddress(1), kPort));
  flow.sender->SetRecvCallback(ns3::MakeCallback(&UdpFlow::on_reply, &flow));
  ns3::Simulator::Schedule(ns3::MicroSeconds(1), &UdpFlow::send, &flow);

  const double start = cpu_seconds();
  ns3::Simulator::Run();
  if (flow.replies != kDatagrams) throw std::runtime_error("the ns-3 baseline lost datagrams");
  return {.cpu_seconds = cpu_seconds() - start,
          .setup_seconds = start,
          .data_packets = kDatagrams,
          .activations = static_cast<double>(ns3::Simulator::GetEventCount())};
}

}  // namespace pvrdma::bench
