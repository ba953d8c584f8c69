#include "sim/host/dma_target.h"

#include <algorithm>
#include <span>

#include "model/abi/bytes.h"
#include "model/core/payload_data.h"

namespace pvrdma::sim {
namespace {

bool is_message(const Payload& payload) {
  return payload.is_write() && payload.get_address() >> 20 == kMsiAddress >> 20;
}

}  // namespace

DmaTarget::DmaTarget(const sc_core::sc_module_name& name, const HostParams& params,
                     const Scope& scope, PcieLanes& lanes, HostMemory& memory)
    : sc_module(name),
      lanes_(lanes),
      memory_(memory),
      read_latency_(params.memory.latency),
      write_latency_(params.memory.write_latency),
      all_tags_(static_cast<std::uint32_t>(params.pcie.tags)),
      free_tags_(all_tags_),
      tag_usage_(scope, "pcie.read_tags", all_tags_),
      header_credits_(scope, "pcie.wait_ps.posted_headers", params.pcie.posted_headers),
      data_credits_(scope, "pcie.wait_ps.posted_data", params.pcie.posted_data),
      mean_spread_(params.memory.spread),
      scope_(scope),
      unmapped_(scope, "host.unmapped_dma"),
      write_signal_(scope.signal("pcie.write", 4, kDmaPurposeNames)),
      request_signal_(scope.signal("pcie.read_request", 4, kDmaPurposeNames)),
      completion_signal_(scope.signal("pcie.read_completion", 4, kDmaPurposeNames)),
      landed_signal_(scope.signal("host.landed", 4, kDmaPurposeNames)) {
  if (params.memory.iommu) iommu_ = std::make_unique<Iommu>(params.memory, scope);
  if (mean_spread_ != 0)
    spread_ = std::make_unique<Random>(params.seed, "memory of " + scope.name());
}

Time DmaTarget::on_request(Payload& payload, Time at) {
  if (payload.get_address() % kMaxDmaBurst + payload.get_data_length() > kMaxDmaBurst) {
    port_.respond(payload, tlm::TLM_BURST_ERROR_RESPONSE, at);
    return at;
  }
  DmaTag* tag = dma_tag_of(payload);
  const Transfer transfer{&payload, tag != nullptr ? tag : &untagged_, at};
  if (transfer.tag->writes_back) [[unlikely]]
    return write_back(transfer);
  if (!payload.is_write()) return request(transfer);
  const Time link_free = post(transfer);
  port_.respond(payload, link_free);
  return link_free;
}

unsigned DmaTarget::debug(Payload& payload) {
  const bool found = payload.is_read() && memory_.dma_read(payload.get_address(), data_of(payload));
  return found ? payload.get_data_length() : 0;
}

inline Time DmaTarget::transmit(const Transfer& write) {
  const std::uint64_t address = write.payload->get_address();
  const std::uint32_t length = write.payload->get_data_length();
  const std::uint32_t tlps = lanes_.write_tlps(address, length);
  const auto purpose = static_cast<std::size_t>(write.tag->purpose);
  write_counts_[purpose].add(scope_, "write.", kDmaPurposeNames[purpose], length, tlps);
  const Time ready = data_credits_.take(length, header_credits_.take(tlps, write.ready));
  const Time duration = lanes_.write_time(address, length);
  const Time start = lanes_.up.reserve(ready, duration);
  write_signal_.span(write.tag->purpose, start, start + duration);
  write.tag->wait += start - write.ready;
  return start + duration;
}

inline void DmaTarget::return_credits(Time visible) {
  header_credits_.give_back(visible + lanes_.latency);
  data_credits_.give_back(visible + lanes_.latency);
}

Time DmaTarget::write_back(const Transfer& write) {
  const Time link_free = transmit(write);
  return_credits(link_free + lanes_.latency + write_latency_);
  port_.respond(*write.payload, tlm::TLM_OK_RESPONSE, link_free);
  return link_free;
}

Time DmaTarget::post(const Transfer& write) {
  Payload& payload = *write.payload;
  Time link_free = transmit(write);

  const bool message = is_message(payload);
  if (!message && !memory_.is_mapped(payload.get_address())) {
    ++unmapped_;
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    return_credits(link_free + lanes_.latency);
    return link_free;
  }

  Time visible = link_free + lanes_.latency + write_latency_;
  if (iommu_ && !message) {
    const Time arrival = link_free + lanes_.latency;
    const Iommu::Translation translation = iommu_->translate(payload.get_address(), arrival);
    // A write that waits for a walker holds its credit, which keeps the queue behind it bounded.
    link_free += translation.started - arrival;
    write.tag->wait += translation.started - arrival;
    visible += translation.done - arrival;
  }
  writes_visible_ = std::max(writes_visible_, visible);
  write.tag->wait += writes_visible_ - visible;

  return_credits(writes_visible_);
  payload.acquire();
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
  posted_.push(writes_visible_, write);
  return link_free;
}

void DmaTarget::land(const Transfer& write) {
  Payload& payload = *write.payload;
  const Time at = now();
  scope_.milestone(write.tag->operation, write.tag->stage, at, write.tag->wait);
  landed_signal_.span(write.tag->purpose, at, at);
  if (is_message(payload)) {
    if (on_message_) on_message_(abi::load<std::uint32_t>(data_of(payload)));
  } else if (!(write.tag->is_hollow
                   ? memory_.dma_write_hollow(payload.get_address(), data_of(payload))
                   : memory_.dma_write(payload.get_address(), data_of(payload)))) {
    ++unmapped_;
  }
  payload.release();
}

Time DmaTarget::request(Transfer read) {
  const std::uint64_t address = read.payload->get_address();
  const std::uint32_t length = carried_length(*read.payload, *read.tag);
  const std::uint32_t largest = read.tag->max_read_request;
  read.tags = PcieLanes::pieces(address, length, largest);
  const auto purpose = static_cast<std::size_t>(read.tag->purpose);
  read_counts_[purpose].add(scope_, "read.", kDmaPurposeNames[purpose], length,
                            read.tags + lanes_.completion_tlps(address, length, largest));
  if (starved_.empty() && take_tags(read.tags, read.ready)) return send_request(read);

  // Writes may pass a read that has no tag, so the link stays free.
  starved_.push(read);
  if (!returning_.empty()) tag_alarm_.ring_by(returning_.front().at);
  return read.ready;
}

bool DmaTarget::take_tags(std::uint32_t count, Time at) {
  while (!returning_.empty() && returning_.front().at <= at) free_tags_ += returning_.pop().tags;
  const std::uint32_t needed = std::min(count, all_tags_);
  if (free_tags_ < needed) return false;
  free_tags_ -= needed;
  return true;
}

void DmaTarget::feed_starved() {
  const Time current = now();
  while (!starved_.empty() && take_tags(starved_.front().tags, current)) {
    Transfer read = starved_.pop();
    const Time waited = current - std::min(current, read.ready);
    read.tag->wait += waited;
    tag_usage_.waited += waited;
    read.ready += waited;
    send_request(read);
  }
  if (!starved_.empty() && !returning_.empty()) tag_alarm_.ring_by(returning_.front().at);
}

Time DmaTarget::send_request(Transfer read) {
  const Time duration = lanes_.request_time(read.tags);
  const Time start = lanes_.up.reserve(read.ready, duration);
  request_signal_.span(read.tag->purpose, start, start + duration);
  read.tag->wait += start - read.ready;

  // Memory starts on the first request while the others are still on the link.
  const Time first_request = lanes_.request_time(1);
  Time arrival = start + first_request + lanes_.latency;
  if (iommu_) {
    const Iommu::Translation translation = iommu_->translate(read.payload->get_address(), arrival);
    read.tag->wait += translation.started - arrival;
    arrival = translation.done;
  }
  Time data_ready = arrival + read_latency_;
  if (spread_)
    data_ready += static_cast<Time>(spread_->exponential() * static_cast<double>(mean_spread_));
  if (read.tags > all_tags_) {
    const Time round_trip = first_request + 2 * lanes_.latency + read_latency_;
    data_ready += (read.tags - 1) / all_tags_ * round_trip;
    read.tags = all_tags_;
  }
  read.ready = std::max(data_ready, writes_visible_);
  read.tag->wait += read.ready - data_ready;
  read.issued = start;

  reads_.push(read);
  if (reads_.size() == 1) await_first_read();
  return start + duration;
}

void DmaTarget::complete_reads() {
  // One at a time, so that a doorbell waits behind one burst and not behind a queue of them.
  const Transfer read = reads_.front();
  complete(read);
  reads_.drop_front();
  if (!reads_.empty()) await_first_read();
}

void DmaTarget::await_first_read() {
  read_alarm_.expect(footprint_of(reads_.front()));
  read_alarm_.ring_by(std::max(reads_.front().ready, lanes_.down.free_at()));
}

void DmaTarget::complete(const Transfer& read) {
  Payload& payload = *read.payload;
  const bool found =
      !payload.is_read() ||
      (read.tag->is_hollow ? memory_.is_mapped(payload.get_address())
                           : memory_.dma_read(payload.get_address(), data_of(payload)));
  if (!found) ++unmapped_;
  payload.set_response_status(found ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);

  const Time current = now();
  const Time duration =
      lanes_.completion_time(payload.get_address(), found ? carried_length(payload, *read.tag) : 0,
                             read.tag->max_read_request);
  const Time start = lanes_.down.reserve(current, duration);
  lanes_.down.add_wait(current - read.ready);
  read.tag->wait += start - read.ready;
  completion_signal_.span(read.tag->purpose, start, start + duration);

  const Time arrival = start + duration + lanes_.latency;
  returning_.push({arrival, read.tags});
  tag_usage_.busy += (arrival - read.issued) * read.tags;
  ++tag_usage_.requests;
  if (!starved_.empty()) tag_alarm_.ring_by(arrival);
  port_.respond(payload, arrival);
}

}  // namespace pvrdma::sim
