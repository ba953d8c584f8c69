// Holds a slice to the reference model, and ends the simulation at the first mismatch. Give it the
// slice's parameters, and connect it with `.*`.
module pvrdma_slice_scoreboard #(
    parameter int NumQps    = 65536,
    parameter int NumCqs    = 8192,
    parameter int NumSrqs   = 4096,
    parameter int NumPages  = 4096,
    parameter int MaxCqLog2 = 22,
    parameter int NumTimers = 4096,
    // Without them, tie the two ports low; the ports alone are then checked.
    parameter bit HasCommitPorts = 1,

    localparam int MostOfTwo = NumCqs > NumSrqs ? NumCqs : NumSrqs,
    localparam int HandleW   = $clog2(NumQps > MostOfTwo ? NumQps : MostOfTwo),
    localparam int CqW       = $clog2(NumCqs),
    localparam int PageW     = $clog2(NumPages),
    localparam int SizeW     = $clog2(MaxCqLog2 + 1)
) (
    input logic clk_i, rst_ni,
    input logic [31:0] now_i,
    input logic [15:0] moderation_count_i,
    input logic [29:0] moderation_cycles_i,

    input logic uar_valid_i, setup_valid_i, completion_valid_i, reply_valid_i,
    input logic uar_ready_o, setup_ready_o, completion_ready_o, reply_ready_o,
    input logic work_valid_o, reject_valid_o, cqe_valid_o, index_valid_o,
    input logic work_ready_i, reject_ready_i, cqe_ready_i, index_ready_i,
    input logic read_valid_o, notify_valid_o, fault_valid_o, done_valid_o,
    input logic read_ready_i, notify_ready_i, fault_ready_i, done_ready_i,

    input logic setup_present_i, setup_no_index_i, completion_solicited_i,
    input logic cqe_dropped_o, cqe_phase_o, fault_kind_o,
    input logic [1:0] uar_word_i, setup_kind_i, work_kind_o, reject_word_o, reject_reason_o,
    input logic [7:0] reply_token_i, read_token_o,
    input logic [23:0] completion_tag_i, cqe_tag_o,
    input logic [31:0] uar_data_i, reply_consumer_i, reject_data_o,
    input logic [PageW-1:0] uar_page_i, setup_page_i, reject_page_o,
    input logic [HandleW-1:0] setup_handle_i, work_handle_o,
    input logic [CqW-1:0] completion_cq_i, reply_cq_i,
    input logic [CqW-1:0] cqe_cq_o, index_cq_o, read_cq_o, notify_cq_o, fault_cq_o,
    input logic [SizeW-1:0] setup_size_log2_i,
    input logic [MaxCqLog2-1:0] cqe_slot_o,
    input logic [MaxCqLog2:0] index_producer_o,
    input logic [2:0] doorbell_commit_o, cq_commit_o
);
  import pvrdma_reference_pkg::*;

  chandle model = pvrdma_reference_new(NumQps, NumCqs, NumSrqs, NumPages, MaxCqLog2, NumTimers,
                                       HasCommitPorts);
  initial if (model == null) $fatal(1, "MaxCqLog2 is %0d, and at most 30 is modelled", MaxCqLog2);
  final if (model != null) pvrdma_reference_delete(model);

  // Ask before the end of a test, or an output that never came goes unnoticed.
  function automatic bit drained();
    return pvrdma_reference_drained(model);
  endfunction

  wire [11:0] valid = {
    done_valid_o, fault_valid_o, notify_valid_o, read_valid_o, index_valid_o, cqe_valid_o,
    reject_valid_o, work_valid_o, reply_valid_i, completion_valid_i, setup_valid_i, uar_valid_i
  };
  wire [11:0] ready = {
    done_ready_i, fault_ready_i, notify_ready_i, read_ready_i, index_ready_i, cqe_ready_i,
    reject_ready_i, work_ready_i, reply_ready_o, completion_ready_o, setup_ready_o, uar_ready_o
  };

  bit was_reset = 1'b0;

  always @(posedge clk_i) begin
    string mismatch;
    if (rst_ni === 1'b0) begin
      was_reset <= 1'b1;
      pvrdma_reference_reset(model);
    end else if (was_reset) begin
      if (uar_valid_i) begin
        pvrdma_reference_beat(model, Uar, 32'(uar_page_i), 32'(uar_word_i), 32'(uar_data_i));
      end
      if (setup_valid_i) begin
        pvrdma_reference_beat(model, Setup, 32'(setup_kind_i), 32'(setup_handle_i),
                              32'(setup_present_i), 32'(setup_page_i), 32'(setup_size_log2_i),
                              32'(setup_no_index_i));
      end
      if (completion_valid_i) begin
        pvrdma_reference_beat(model, Completion, 32'(completion_cq_i), 32'(completion_tag_i),
                              32'(completion_solicited_i));
      end
      if (reply_valid_i) begin
        pvrdma_reference_beat(model, Reply, 32'(reply_cq_i), 32'(reply_token_i),
                              32'(reply_consumer_i));
      end
      if (work_valid_o) begin
        pvrdma_reference_beat(model, Work, 32'(work_kind_o), 32'(work_handle_o));
      end
      if (reject_valid_o) begin
        pvrdma_reference_beat(model, Reject, 32'(reject_page_o), 32'(reject_word_o),
                              32'(reject_data_o), 32'(reject_reason_o));
      end
      if (cqe_valid_o) begin
        pvrdma_reference_beat(model, Cqe, 32'(cqe_cq_o), 32'(cqe_tag_o), 32'(cqe_dropped_o),
                              32'(cqe_slot_o), 32'(cqe_phase_o));
      end
      if (index_valid_o) begin
        pvrdma_reference_beat(model, Index, 32'(index_cq_o), 32'(index_producer_o));
      end
      if (read_valid_o) begin
        pvrdma_reference_beat(model, Read, 32'(read_cq_o), 32'(read_token_o));
      end
      if (notify_valid_o) begin
        pvrdma_reference_beat(model, Notify, 32'(notify_cq_o));
      end
      if (fault_valid_o) begin
        pvrdma_reference_beat(model, Fault, 32'(fault_cq_o), 32'(fault_kind_o));
      end
      mismatch = pvrdma_reference_edge(model, now_i, 32'(moderation_count_i),
                                       32'(moderation_cycles_i), 32'(valid), 32'(ready),
                                       32'(doorbell_commit_o), 32'(cq_commit_o));
      if (mismatch != "") $fatal(1, "%s", mismatch);
    end
  end

endmodule
