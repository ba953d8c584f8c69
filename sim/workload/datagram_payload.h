#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/core/fifo.h"
#include "sim/workload/endpoint.h"
#include "sim/workload/payload.h"

namespace pvrdma::sim {

/// Datagrams may be lost, repeated or reordered, so each starts with its number.
class DatagramPayload : public Payload {
 public:
  using Lost = std::function<void(const Message&)>;

  DatagramPayload(Testbed& testbed, const Channel& channel, Tally& tally, Endpoint& from,
                  Endpoint& to, Lost lost);

  void prepare(const Message& message, SendRequest& request) override;
  std::optional<Message> receive(std::uint32_t qp, std::uint32_t count,
                                 const abi::Cqe& cqe) override;
  /// Declares lost all that has not arrived.
  void give_up();

 private:
  struct Sent {
    Message message;
    bool arrived = false;
  };
  struct Track {
    abi::UdOperands route{};
    Fifo<Sent> sent;           ///< From the oldest that may still arrive.
    std::uint32_t newest = 0;  ///< Of those that have arrived.
  };

  std::span<const std::uint8_t> compose(const Message& message);
  void drop_oldest(Track& track);

  Lost lost_;
  std::vector<Track> tracks_;
  std::vector<std::uint8_t> composed_;
  std::vector<std::uint8_t> received_;
};

}  // namespace pvrdma::sim
