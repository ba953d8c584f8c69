#include "model/abi/options.h"
#include "model/abi/work.h"
#include "model/cmd/handlers.h"

namespace pvrdma::handlers {
namespace {

void check_cq_of_qp(const Device& device, Command& command, const char* field, std::uint32_t handle,
                    std::uint32_t context) {
  const CompletionQueue* cq = command.find(device.objects.cqs, field, handle);
  if (cq == nullptr) return;
  command.require(cq->context == context, "{} {} is of context {}; it must be of the PD's, {}",
                  field, handle, cq->context, context);
  command.require(!cq->failed, "{} {} must not have had CQ_ERR", field, handle);
}

void check_qp_type(const Device& device, Command& command, abi::QpType type,
                   std::uint32_t context) {
  if (type != abi::QpType::gsi) {
    command.require(type == abi::QpType::rc || type == abi::QpType::ud,
                    "qp_type is {}; it must be 1, 2 or 4 (GSI, RC or UD)", static_cast<int>(type));
    command.has_room(device.objects.qps(), "device.max_qp", device.params.max_qp);
    return;
  }
  command.require(context == kKernelContext && device.objects.qp_by_number(kGsiQpn) == nullptr,
                  "qp_type is GSI; the limit is 1 such QP, the kernel's");
}

void check_qp_rings(const Device& device, Command& command, const abi::CmdCreateQp& request) {
  const DeviceParams& limits = device.params;
  command.ring_size("max_send_wr", request.max_send_wr, limits.max_qp_wr, "device.max_qp_wr");
  command.in_range("max_send_sge", request.max_send_sge, 0, limits.max_sge, "device.max_sge");
  command.in_range("max_inline_data", request.max_inline_data, 0,
                   device.options.inline_data ? abi::kMaxInlineData : 0, "option.inline");
  command.in_range("total_chunks", request.total_chunks, 2, 0xFFFF);
  if (!command.in_range("send_chunks", request.send_chunks, 1, request.total_chunks - 1U)) return;
  command.fits("send_chunks", request.send_chunks, request.max_send_wr,
               abi::send_wqe_stride(request.max_send_sge, request.max_inline_data));
  if (request.is_srq != 0) return;
  command.ring_size("max_recv_wr", request.max_recv_wr, limits.max_qp_wr, "device.max_qp_wr");
  if (!command.in_range("max_recv_sge", request.max_recv_sge, 0, limits.max_sge, "device.max_sge"))
    return;
  command.fits("total_chunks", request.total_chunks - request.send_chunks - 1U, request.max_recv_wr,
               abi::recv_wqe_stride(request.max_recv_sge));
}

void build_qp(Device& device, Command& command, const abi::CmdCreateQp& request,
              std::span<const std::uint64_t> pages) {
  const std::uint32_t context = device.objects.pds.find(request.pd_handle)->context;
  QueuePair& qp = device.objects.add_qp(request.qp_type);
  qp.user = context != kKernelContext;
  qp.signal_all = request.sq_sig_all != 0;
  qp.pd = request.pd_handle;
  qp.uar_page = device.objects.uar_page_of(context);
  qp.send_cq = request.send_cq_handle;
  qp.recv_cq = request.recv_cq_handle;
  qp.mtu = static_cast<std::uint32_t>(device.params.mtu);
  abi::QpCap& cap = qp.attr.cap;
  cap = {.max_send_wr = request.max_send_wr,
         .max_send_sge = request.max_send_sge,
         .max_inline_data = request.max_inline_data};
  qp.send_ring = make_ring(pages, 1, abi::kTxProducerOffset, cap.max_send_wr,
                           abi::send_wqe_stride(cap.max_send_sge, cap.max_inline_data));
  if (request.is_srq != 0) {
    qp.srq = request.srq_handle;
  } else {
    cap.max_recv_wr = request.max_recv_wr;
    cap.max_recv_sge = request.max_recv_sge;
    qp.recv_ring = make_ring(pages, 1 + request.send_chunks, abi::kRxProducerOffset,
                             cap.max_recv_wr, abi::recv_wqe_stride(cap.max_recv_sge));
  }
  qp.send_ring.has_consumer_index = qp.recv_ring.has_consumer_index =
      !device.options.no_consumer_index ||
      (request.reserved.back() & abi::kOptionNoConsumerIndex) == 0;
  device.engine.add(qp);

  if (device.objects.version() < abi::kQpHandleVersion) {
    command.respond(abi::RespCreateQp{{},
                                      qp.qpn,
                                      cap.max_send_wr,
                                      cap.max_recv_wr,
                                      cap.max_send_sge,
                                      cap.max_recv_sge,
                                      cap.max_inline_data});
  } else {
    command.respond(abi::RespCreateQpV2{{},
                                        qp.qpn,
                                        qp.handle,
                                        cap.max_send_wr,
                                        cap.max_recv_wr,
                                        cap.max_send_sge,
                                        cap.max_recv_sge,
                                        cap.max_inline_data});
  }
}

}  // namespace

void create_cq(Device& device, Command& command) {
  const auto request = command.request<abi::CmdCreateCq>();
  const bool valid_bit =
      device.options.cqe_valid_bit && (request.options & abi::kOptionCqeValidBit) != 0;
  const bool carries_payload =
      device.options.recv_in_cqe && (request.options & abi::kOptionRecvInCqe) != 0;
  const std::uint32_t stride = sizeof(abi::Cqe) + (carries_payload ? abi::kMaxRecvInCqe : 0);
  find_context(device, command, request.ctx_handle);
  command.ring_size("cqe", request.cqe, device.params.max_cqe, "device.max_cqe");
  command.in_range("nchunks", request.nchunks, 2, abi::kMaxDirectoryPages);
  command.fits("nchunks", request.nchunks - 1, request.cqe, stride);
  command.has_room(device.objects.cqs, "device.max_cq", device.params.max_cq);
  command.with_pages(
      request.pdir_dma, request.nchunks,
      [=, &device, &command](const std::vector<std::uint64_t>& pages) {
        CompletionQueue& cq = device.objects.cqs.add();
        cq.context = request.ctx_handle;
        cq.valid_bit = valid_bit;
        cq.carries_payload = carries_payload;
        cq.ring = make_ring(pages, 1, abi::kRxProducerOffset, request.cqe, stride);
        device.engine.add(cq);
        command.respond(abi::RespCreateCq{.cq_handle = cq.handle, .cqe = request.cqe});
      });
}

// The request has no field for new pages, so only the present size can be granted.
void resize_cq(Device& device, Command& command) {
  const auto request = command.request<abi::CmdResizeCq>();
  const CompletionQueue* cq = command.find(device.objects.cqs, "cq_handle", request.cq_handle);
  if (cq != nullptr &&
      command.in_range("cqe", request.cqe, cq->ring.geometry.entries, cq->ring.geometry.entries)) {
    command.respond(abi::RespResizeCq{.cqe = request.cqe});
  }
}

void create_qp(Device& device, Command& command) {
  const auto request = command.request<abi::CmdCreateQp>();
  const ProtectionDomain* pd = command.find(device.objects.pds, "pd_handle", request.pd_handle);
  if (pd == nullptr) return;
  check_qp_type(device, command, request.qp_type, pd->context);
  check_cq_of_qp(device, command, "send_cq_handle", request.send_cq_handle, pd->context);
  check_cq_of_qp(device, command, "recv_cq_handle", request.recv_cq_handle, pd->context);
  if (request.is_srq != 0) {
    if (const SharedReceiveQueue* srq =
            command.find(device.objects.srqs, "srq_handle", request.srq_handle)) {
      command.require(srq->uar_page == device.objects.uar_page_of(pd->context),
                      "srq_handle {} is not of the PD's context, {}", srq->handle, pd->context);
    }
  }
  check_qp_rings(device, command, request);
  command.with_pages(request.pdir_dma, request.total_chunks,
                     [request, &device, &command](const std::vector<std::uint64_t>& pages) {
                       build_qp(device, command, request, pages);
                     });
}

void query_qp(Device& device, Command& command) {
  const QueuePair* qp =
      command.find(device.objects.qps(), "qp_handle", command.request<abi::CmdQueryQp>().qp_handle);
  if (qp == nullptr) return;
  abi::RespQueryQp response{.attrs = device.engine.query(*qp)};
  response.attrs.path_mtu = abi::mtu_code(qp->mtu);
  response.attrs.port_num = 1;
  command.respond(response);
}

void create_srq(Device& device, Command& command) {
  const auto request = command.request<abi::CmdCreateSrq>();
  const abi::SrqAttr& attr = request.attrs;
  command.find(device.objects.pds, "pd_handle", request.pd_handle);
  command.in_range("srq_type", request.srq_type, 0, 0);
  command.ring_size("max_wr", attr.max_wr, device.params.max_qp_wr, "device.max_qp_wr");
  command.in_range("nchunks", request.nchunks, 2, abi::kMaxDirectoryPages);
  if (!command.in_range("max_sge", attr.max_sge, 0, device.params.max_sge, "device.max_sge"))
    return;
  const std::uint32_t stride = abi::recv_wqe_stride(attr.max_sge);
  command.fits("nchunks", request.nchunks - 1, attr.max_wr, stride);
  command.has_room(device.objects.srqs, "device.max_srq", device.params.max_srq);
  command.with_pages(
      request.pdir_dma, request.nchunks,
      [request, stride, &device, &command](const std::vector<std::uint64_t>& pages) {
        SharedReceiveQueue& srq = device.objects.srqs.add();
        srq.pd = request.pd_handle;
        srq.uar_page = device.objects.uar_page_of(device.objects.pds.find(srq.pd)->context);
        // As in the verbs, only MODIFY_SRQ arms the limit.
        srq.attr = {.max_wr = request.attrs.max_wr, .max_sge = request.attrs.max_sge};
        srq.ring = make_ring(pages, 1, abi::kRxProducerOffset, request.attrs.max_wr, stride);
        device.engine.add(srq);
        command.respond(abi::RespHandle{.handle = srq.handle});
      });
}

void modify_srq(Device& device, Command& command) {
  const auto request = command.request<abi::CmdModifySrq>();
  SharedReceiveQueue* srq = command.find(device.objects.srqs, "srq_handle", request.srq_handle);
  if (srq == nullptr || (request.attr_mask & abi::kSrqLimit) == 0) return;
  if (command.in_range("srq_limit", request.attrs.srq_limit, 0, srq->attr.max_wr))
    srq->attr.srq_limit = request.attrs.srq_limit;
}

void query_srq(Device& device, Command& command) {
  const SharedReceiveQueue* srq =
      command.find(device.objects.srqs, "srq_handle", command.request<abi::CmdHandle>().handle);
  if (srq != nullptr) command.respond(abi::RespQuerySrq{.attrs = srq->attr});
}

}  // namespace pvrdma::handlers
