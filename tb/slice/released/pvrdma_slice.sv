// The doorbell and CQ logic of a PVRDMA adapter. docs/slice.md describes its ports.
module pvrdma_slice #(
    parameter int NumQps    = 65536,
    parameter int NumCqs    = 8192,
    parameter int NumSrqs   = 4096,
    parameter int NumPages  = 4096,
    parameter int MaxCqLog2 = 22,
    parameter int NumTimers = 4096,

    localparam int MostOfTwo = NumCqs > NumSrqs ? NumCqs : NumSrqs,
    localparam int HandleW   = $clog2(NumQps > MostOfTwo ? NumQps : MostOfTwo),
    localparam int CqW       = $clog2(NumCqs),
    localparam int PageW     = $clog2(NumPages),
    localparam int SizeW     = $clog2(MaxCqLog2 + 1)
) (
    input logic clk_i,
    input logic rst_ni,

    input logic [31:0] now_i,
    input logic [15:0] moderation_count_i,
    input logic [29:0] moderation_cycles_i,

    input  logic             uar_valid_i,
    output logic             uar_ready_o,
    input  logic [PageW-1:0] uar_page_i,
    input  logic       [1:0] uar_word_i,
    input  logic      [31:0] uar_data_i,

    input  logic               setup_valid_i,
    output logic               setup_ready_o,
    input  logic         [1:0] setup_kind_i,
    input  logic [HandleW-1:0] setup_handle_i,
    input  logic               setup_present_i,
    input  logic   [PageW-1:0] setup_page_i,
    input  logic   [SizeW-1:0] setup_size_log2_i,
    input  logic               setup_no_index_i,

    input  logic           completion_valid_i,
    output logic           completion_ready_o,
    input  logic [CqW-1:0] completion_cq_i,
    input  logic    [23:0] completion_tag_i,
    input  logic           completion_solicited_i,

    input  logic           reply_valid_i,
    output logic           reply_ready_o,
    input  logic [CqW-1:0] reply_cq_i,
    input  logic     [7:0] reply_token_i,
    input  logic    [31:0] reply_consumer_i,

    output logic               work_valid_o,
    input  logic               work_ready_i,
    output logic         [1:0] work_kind_o,
    output logic [HandleW-1:0] work_handle_o,

    output logic             reject_valid_o,
    input  logic             reject_ready_i,
    output logic [PageW-1:0] reject_page_o,
    output logic       [1:0] reject_word_o,
    output logic      [31:0] reject_data_o,
    output logic       [1:0] reject_reason_o,

    output logic                 cqe_valid_o,
    input  logic                 cqe_ready_i,
    output logic       [CqW-1:0] cqe_cq_o,
    output logic          [23:0] cqe_tag_o,
    output logic                 cqe_dropped_o,
    output logic [MaxCqLog2-1:0] cqe_slot_o,
    output logic                 cqe_phase_o,

    output logic               index_valid_o,
    input  logic               index_ready_i,
    output logic     [CqW-1:0] index_cq_o,
    output logic [MaxCqLog2:0] index_producer_o,

    output logic           read_valid_o,
    input  logic           read_ready_i,
    output logic [CqW-1:0] read_cq_o,
    output logic     [7:0] read_token_o,

    output logic           notify_valid_o,
    input  logic           notify_ready_i,
    output logic [CqW-1:0] notify_cq_o,

    output logic           fault_valid_o,
    input  logic           fault_ready_i,
    output logic [CqW-1:0] fault_cq_o,
    output logic           fault_kind_o,

    output logic done_valid_o,
    input  logic done_ready_i,

    output logic [ 2:0] doorbell_commit_o,
    output logic [ 2:0] cq_commit_o,
    output logic        idle_o,
    output logic        wake_valid_o,
    output logic [31:0] wake_at_o
);

  logic control_valid, control_ready, control_no_index;
  logic [2:0] control_action;
  logic [CqW-1:0] control_cq;
  logic [SizeW-1:0] control_size_log2;
  logic doorbell_idle, cq_idle;

  assign idle_o = doorbell_idle && cq_idle;
  assign {index_cq_o, read_cq_o, notify_cq_o, fault_cq_o} = {4{cqe_cq_o}};

  pvrdma_doorbell_unit #(
      .NumQps (NumQps),
      .NumCqs (NumCqs),
      .NumSrqs(NumSrqs),
      .HandleW(HandleW),
      .CqW    (CqW),
      .PageW  (PageW),
      .SizeW  (SizeW)
  ) doorbell (
      .clk_i,
      .rst_ni,
      .uar_valid_i,
      .uar_ready_o,
      .uar_page_i,
      .uar_word_i,
      .uar_data_i,
      .setup_valid_i,
      .setup_ready_o,
      .setup_kind_i,
      .setup_handle_i,
      .setup_present_i,
      .setup_page_i,
      .setup_size_log2_i,
      .setup_no_index_i,
      .work_valid_o,
      .work_ready_i,
      .work_kind_o,
      .work_handle_o,
      .reject_valid_o,
      .reject_ready_i,
      .reject_page_o,
      .reject_word_o,
      .reject_data_o,
      .reject_reason_o,
      .control_valid_o(control_valid),
      .control_ready_i(control_ready),
      .control_action_o(control_action),
      .control_cq_o(control_cq),
      .control_size_log2_o(control_size_log2),
      .control_no_index_o(control_no_index),
      .commit_o(doorbell_commit_o),
      .idle_o(doorbell_idle)
  );

  pvrdma_cq_unit #(
      .NumCqs   (NumCqs),
      .MaxCqLog2(MaxCqLog2),
      .NumTimers(NumTimers),
      .CqW      (CqW),
      .SizeW    (SizeW)
  ) cq (
      .clk_i,
      .rst_ni,
      .now_i,
      .moderation_count_i,
      .moderation_cycles_i,
      .control_valid_i(control_valid),
      .control_ready_o(control_ready),
      .control_action_i(control_action),
      .control_cq_i(control_cq),
      .control_size_log2_i(control_size_log2),
      .control_no_index_i(control_no_index),
      .completion_valid_i,
      .completion_ready_o,
      .completion_cq_i,
      .completion_tag_i,
      .completion_solicited_i,
      .reply_valid_i,
      .reply_ready_o,
      .reply_cq_i,
      .reply_token_i,
      .reply_consumer_i,
      .valid_o({
        done_valid_o, fault_valid_o, notify_valid_o, read_valid_o, index_valid_o, cqe_valid_o
      }),
      .ready_i({
        done_ready_i, fault_ready_i, notify_ready_i, read_ready_i, index_ready_i, cqe_ready_i
      }),
      .cq_o(cqe_cq_o),
      .tag_o(cqe_tag_o),
      .dropped_o(cqe_dropped_o),
      .slot_o(cqe_slot_o),
      .phase_o(cqe_phase_o),
      .producer_o(index_producer_o),
      .token_o(read_token_o),
      .bad_index_o(fault_kind_o),
      .commit_o(cq_commit_o),
      .idle_o(cq_idle),
      .wake_valid_o,
      .wake_at_o
  );

endmodule
