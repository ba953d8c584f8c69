#include "model/qp/common/work_request.h"

#include <algorithm>
#include <array>

#include "model/abi/bytes.h"

#include "model/core/complaint.h"

namespace pvrdma {
namespace {

struct WrKind {
  enum class Allowed : std::uint8_t { never, any_qp, reliable, kernel_reliable };
  Allowed allowed = Allowed::never;
  roce::Family family = roce::Family::unknown;
  abi::WcOpcode completion = abi::WcOpcode::send;
  bool uses_receive = false;
};

// By abi::WrOpcode. The provider passes on libibverbs' numbers, which agree only up to 6.
constexpr auto kWrKinds = [] {
  using enum WrKind::Allowed;
  using abi::WcOpcode;
  using roce::Family;
  return std::to_array<WrKind>({
      {reliable, Family::write, WcOpcode::rdma_write},
      {reliable, Family::write, WcOpcode::rdma_write, true},
      {any_qp, Family::send, WcOpcode::send, true},
      {any_qp, Family::send, WcOpcode::send, true},
      {reliable, Family::read, WcOpcode::rdma_read},
      {reliable, Family::atomic, WcOpcode::comp_swap},
      {reliable, Family::atomic, WcOpcode::fetch_add},
      {},
      {kernel_reliable, Family::send, WcOpcode::send, true},
      {},
      {kernel_reliable, Family::unknown, WcOpcode::local_inv},
      {kernel_reliable, Family::unknown, WcOpcode::fast_reg_mr},
  });
}();

bool is_allowed(WrKind::Allowed allowed, const QueuePair& qp) {
  switch (allowed) {
    case WrKind::Allowed::any_qp: return true;
    case WrKind::Allowed::reliable: return qp.reliable();
    case WrKind::Allowed::kernel_reliable: return qp.reliable() && !qp.user;
    case WrKind::Allowed::never: break;
  }
  return false;
}

/// Returns their total length.
std::uint64_t copy_sges(std::span<const std::uint8_t> bytes, std::uint32_t count,
                        std::vector<abi::Sge>& sges) {
  std::uint64_t total = 0;
  for (std::uint32_t i = 0; i < count; ++i) {
    total += sges.emplace_back(abi::load<abi::Sge>(bytes.subspan(i * sizeof(abi::Sge)))).length;
  }
  return total;
}

std::string too_many_sges(std::uint32_t count, std::uint64_t limit) {
  return complaint("num_sge is {}; the queue's limit is {}", count, limit);
}

std::string refuse_wqe(SendWqe& wqe, abi::WcStatus status, std::string reason) {
  wqe.status = status;
  return reason;
}

std::string parse_payload(std::span<const std::uint8_t> body, const QueuePair& qp, SendWqe& wqe) {
  const abi::SendWqeHeader& header = wqe.header;
  std::uint64_t length = 0;
  // Exact PVRDMA has no inline data, and there the flag comes with ordinary SGEs.
  if (wqe.has_flag(abi::kSendInline) && qp.attr.cap.max_inline_data > 0 && !wqe.expects_data()) {
    const std::uint64_t limit = std::min<std::uint64_t>(qp.attr.cap.max_inline_data, body.size());
    length = header.total_len;
    if (length > limit) {
      return refuse_wqe(
          wqe, abi::WcStatus::loc_len_err,
          complaint("inline total_len is {}; the queue's limit is {}", length, limit));
    }
    wqe.inline_data.assign(body.begin(), body.begin() + header.total_len);
  } else {
    const std::uint64_t limit =
        std::min<std::uint64_t>(qp.attr.cap.max_send_sge, body.size() / sizeof(abi::Sge));
    if (header.num_sge > limit)
      return refuse_wqe(wqe, abi::WcStatus::loc_qp_op_err, too_many_sges(header.num_sge, limit));
    length = copy_sges(body, header.num_sge, wqe.sges);
  }
  if (wqe.family == roce::Family::atomic && length != sizeof(std::uint64_t)) {
    return refuse_wqe(wqe, abi::WcStatus::loc_len_err,
                      complaint("an atomic's SGE length is {}; it must be 8", length));
  }
  const std::uint32_t limit = qp.reliable() ? kMaxMessageSize : qp.mtu;
  if (length > limit) {
    return refuse_wqe(wqe, abi::WcStatus::loc_len_err,
                      complaint("the SGE lengths add up to {}; the limit is {}", length, limit));
  }
  wqe.length = static_cast<std::uint32_t>(length);
  return {};
}

}  // namespace

std::string parse_send_wqe(std::span<const std::uint8_t> bytes, const QueuePair& qp, SendWqe& wqe) {
  wqe.header = abi::load<abi::SendWqeHeader>(bytes);
  wqe.sges.clear();
  wqe.inline_data.clear();
  wqe.length = 0;
  wqe.residence = SendWqe::Residence::passing;
  wqe.status = abi::WcStatus::success;

  const auto opcode = static_cast<std::uint32_t>(wqe.header.opcode);
  const WrKind kind = opcode < kWrKinds.size() ? kWrKinds[opcode] : WrKind{};
  wqe.completion_opcode = kind.completion;
  wqe.family = qp.reliable() ? kind.family : roce::Family::datagram;
  wqe.uses_receive = kind.uses_receive && qp.reliable();
  if (!is_allowed(kind.allowed, qp)) {
    return refuse_wqe(wqe, abi::WcStatus::loc_qp_op_err,
                      complaint("opcode is {}; the limit is 2 and 3 on UD, 0 to 6 on RC, and "
                                "also 8, 10 and 11 for the kernel",
                                opcode));
  }
  if (wqe.family == roce::Family::unknown) return {};
  return parse_payload(bytes.subspan(sizeof wqe.header), qp, wqe);
}

std::string parse_recv_wqe(std::span<const std::uint8_t> bytes, std::uint32_t max_sge,
                           RecvWqe& wqe) {
  const auto header = abi::load<abi::RecvWqeHeader>(bytes);
  wqe.wr_id = header.wr_id;
  wqe.sges.clear();
  wqe.length = 0;
  wqe.malformed = header.num_sge > max_sge;
  if (wqe.malformed) return too_many_sges(header.num_sge, max_sge);
  wqe.length = static_cast<std::uint32_t>(std::min<std::uint64_t>(
      copy_sges(bytes.subspan(sizeof header), header.num_sge, wqe.sges), kMaxMessageSize));
  return {};
}

}  // namespace pvrdma
