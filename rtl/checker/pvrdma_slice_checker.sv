// The rules that the streams of a pvrdma_slice show by themselves. Its ports have the slice's
// names, so it connects with .*, as in bind_checker.svh. A broken rule ends the simulation.
// verilator coverage_off
// verilator tracing_off
module pvrdma_slice_checker #(
    parameter int HandleW   = 16,
    parameter int CqW       = 13,
    parameter int PageW     = 12,
    parameter int SizeW     = 5,
    parameter int MaxCqLog2 = 22
) (
    input logic clk_i,
    input logic rst_ni,

    input logic             uar_valid_i,
    input logic             uar_ready_o,
    input logic [PageW-1:0] uar_page_i,
    input logic       [1:0] uar_word_i,
    input logic      [31:0] uar_data_i,

    input logic               setup_valid_i,
    input logic               setup_ready_o,
    input logic         [1:0] setup_kind_i,
    input logic [HandleW-1:0] setup_handle_i,
    input logic               setup_present_i,
    input logic   [PageW-1:0] setup_page_i,
    input logic   [SizeW-1:0] setup_size_log2_i,
    input logic               setup_no_index_i,

    input logic           completion_valid_i,
    input logic           completion_ready_o,
    input logic [CqW-1:0] completion_cq_i,
    input logic    [23:0] completion_tag_i,
    input logic           completion_solicited_i,

    input logic           reply_valid_i,
    input logic           reply_ready_o,
    input logic [CqW-1:0] reply_cq_i,
    input logic     [7:0] reply_token_i,
    input logic    [31:0] reply_consumer_i,

    input logic               work_valid_o,
    input logic               work_ready_i,
    input logic         [1:0] work_kind_o,
    input logic [HandleW-1:0] work_handle_o,

    input logic             reject_valid_o,
    input logic             reject_ready_i,
    input logic [PageW-1:0] reject_page_o,
    input logic       [1:0] reject_word_o,
    input logic      [31:0] reject_data_o,
    input logic       [1:0] reject_reason_o,

    input logic                 cqe_valid_o,
    input logic                 cqe_ready_i,
    input logic       [CqW-1:0] cqe_cq_o,
    input logic          [23:0] cqe_tag_o,
    input logic                 cqe_dropped_o,
    input logic [MaxCqLog2-1:0] cqe_slot_o,
    input logic                 cqe_phase_o,

    input logic               index_valid_o,
    input logic               index_ready_i,
    input logic     [CqW-1:0] index_cq_o,
    input logic [MaxCqLog2:0] index_producer_o,

    input logic           read_valid_o,
    input logic           read_ready_i,
    input logic [CqW-1:0] read_cq_o,
    input logic     [7:0] read_token_o,

    input logic           notify_valid_o,
    input logic           notify_ready_i,
    input logic [CqW-1:0] notify_cq_o,

    input logic           fault_valid_o,
    input logic           fault_ready_i,
    input logic [CqW-1:0] fault_cq_o,
    input logic           fault_kind_o,

    input logic done_valid_o,
    input logic done_ready_i
);

  pvrdma_stream_checker #(PageW + 34) uar_stream (
      .clk_i, .rst_ni, .valid_i(uar_valid_i), .ready_i(uar_ready_o),
      .fields_i({uar_page_i, uar_word_i, uar_data_i}));
  pvrdma_stream_checker #(HandleW + PageW + SizeW + 4) setup_stream (
      .clk_i, .rst_ni, .valid_i(setup_valid_i), .ready_i(setup_ready_o),
      .fields_i({setup_kind_i, setup_handle_i, setup_present_i, setup_page_i,
                   setup_size_log2_i, setup_no_index_i}));
  pvrdma_stream_checker #(CqW + 25) completion_stream (
      .clk_i, .rst_ni, .valid_i(completion_valid_i), .ready_i(completion_ready_o),
      .fields_i({completion_cq_i, completion_tag_i, completion_solicited_i}));
  pvrdma_stream_checker #(CqW + 40) reply_stream (
      .clk_i, .rst_ni, .valid_i(reply_valid_i), .ready_i(reply_ready_o),
      .fields_i({reply_cq_i, reply_token_i, reply_consumer_i}));
  pvrdma_stream_checker #(HandleW + 2) work_stream (
      .clk_i, .rst_ni, .valid_i(work_valid_o), .ready_i(work_ready_i),
      .fields_i({work_kind_o, work_handle_o}));
  pvrdma_stream_checker #(PageW + 36) reject_stream (
      .clk_i, .rst_ni, .valid_i(reject_valid_o), .ready_i(reject_ready_i),
      .fields_i({reject_page_o, reject_word_o, reject_data_o, reject_reason_o}));
  pvrdma_stream_checker #(CqW + MaxCqLog2 + 26) cqe_stream (
      .clk_i, .rst_ni, .valid_i(cqe_valid_o), .ready_i(cqe_ready_i),
      .fields_i({cqe_cq_o, cqe_tag_o, cqe_dropped_o, cqe_slot_o, cqe_phase_o}));
  pvrdma_stream_checker #(CqW + MaxCqLog2 + 1) index_stream (
      .clk_i, .rst_ni, .valid_i(index_valid_o), .ready_i(index_ready_i),
      .fields_i({index_cq_o, index_producer_o}));
  pvrdma_stream_checker #(CqW + 8) read_stream (
      .clk_i, .rst_ni, .valid_i(read_valid_o), .ready_i(read_ready_i),
      .fields_i({read_cq_o, read_token_o}));
  pvrdma_stream_checker #(CqW) notify_stream (
      .clk_i, .rst_ni, .valid_i(notify_valid_o), .ready_i(notify_ready_i),
      .fields_i(notify_cq_o));
  pvrdma_stream_checker #(CqW + 1) fault_stream (
      .clk_i, .rst_ni, .valid_i(fault_valid_o), .ready_i(fault_ready_i),
      .fields_i({fault_cq_o, fault_kind_o}));
  pvrdma_stream_checker #(1) done_stream (
      .clk_i, .rst_ni, .valid_i(done_valid_o), .ready_i(done_ready_i),
      .fields_i(1'b0));

  // How many beats of each output the inputs so far allow.
  longint work_q, rejects_q, cqes_q, indices_q, notifications_q, dones_q;

  always @(posedge clk_i) begin : count_beats
    // With those of this edge. As nets, a simulator would work them out at every change.
    longint work, rejects, cqes, indices, notifications, dones;
    logic rings;
    rings = uar_valid_i && uar_ready_o;
    work = work_q + 64'(rings && uar_word_i != 2'd1);
    rejects = rejects_q + 64'(rings);
    cqes = cqes_q + 64'(completion_valid_i && completion_ready_o);
    indices = indices_q + 64'(cqe_valid_o && cqe_ready_i && !cqe_dropped_o);
    notifications = notifications_q + 64'(rings && uar_word_i == 2'd1 && !uar_data_i[31]);
    dones = dones_q + 64'(setup_valid_i && setup_ready_o);
    if (!rst_ni) begin
      {work_q, rejects_q, cqes_q, indices_q, notifications_q, dones_q} <= '0;
    end else begin
      work_q <= work - 64'(work_valid_o && work_ready_i);
      rejects_q <= rejects - 64'(reject_valid_o && reject_ready_i);
      cqes_q <= cqes - 64'(cqe_valid_o && cqe_ready_i);
      indices_q <= indices - 64'(index_valid_o && index_ready_i);
      notifications_q <= notifications - 64'(notify_valid_o && notify_ready_i);
      dones_q <= dones - 64'(done_valid_o && done_ready_i);

      assert (!work_valid_o || work > 0)
      else $fatal(1, "%m: work without a doorbell");
      assert (!reject_valid_o || rejects > 0)
      else $fatal(1, "%m: a reject without a doorbell");
      assert (!cqe_valid_o || cqes > 0)
      else $fatal(1, "%m: a CQE without a completion");
      assert (!(index_valid_o && index_ready_i) || indices > 0)
      else $fatal(1, "%m: an index without a written CQE");
      assert (!notify_valid_o || notifications > 0)
      else $fatal(1, "%m: a notification without an arm");
      assert (!done_valid_o || dones > 0)
      else $fatal(1, "%m: done without a set-up");

      assert (!work_valid_o || work_kind_o != 2'd3)
      else $fatal(1, "%m: work of no kind");
      assert (!reject_valid_o || reject_reason_o != 2'd3)
      else $fatal(1, "%m: a reject for no reason");
      assert (!read_valid_o || read_token_o[1:0] != 2'd3)
      else $fatal(1, "%m: a read for no purpose");
      assert (!cqe_valid_o || !cqe_dropped_o || {cqe_slot_o, cqe_phase_o} == '0)
      else $fatal(1, "%m: a dropped CQE has a slot or a phase");
    end
  end

endmodule
// verilator tracing_on
// verilator coverage_on
