// A bench in plain SystemVerilog. It only makes traffic: the reference model and the port checker
// judge the slice. +seed=N chooses the traffic.
module example_bench;
  import pvrdma_reference_pkg::*;

  // Small tables, so that steps often meet on one entry.
  localparam int NumQps = 4, NumCqs = 2, NumSrqs = 2, NumPages = 2, MaxCqLog2 = 3, NumTimers = 2;
  localparam int HandleW = 2, CqW = 1, PageW = 1, SizeW = 2;
  localparam int Phases = 24, EdgesPerPhase = 10000, EdgesToDrain = 5000;

  logic clk_i = 1'b0, rst_ni = 1'b0;
  logic [31:0] now_i = '0;
  logic [15:0] moderation_count_i;
  logic [29:0] moderation_cycles_i;

  logic uar_valid_i, setup_valid_i, completion_valid_i, reply_valid_i;
  logic uar_ready_o, setup_ready_o, completion_ready_o, reply_ready_o;
  logic work_valid_o, reject_valid_o, cqe_valid_o, index_valid_o;
  logic work_ready_i, reject_ready_i, cqe_ready_i, index_ready_i;
  logic read_valid_o, notify_valid_o, fault_valid_o, done_valid_o;
  logic read_ready_i, notify_ready_i, fault_ready_i, done_ready_i;

  logic setup_present_i, setup_no_index_i, completion_solicited_i;
  logic cqe_dropped_o, cqe_phase_o, fault_kind_o;
  logic [1:0] uar_word_i, setup_kind_i, work_kind_o, reject_word_o, reject_reason_o;
  logic [7:0] reply_token_i, read_token_o;
  logic [23:0] completion_tag_i, cqe_tag_o;
  logic [31:0] uar_data_i, reply_consumer_i, reject_data_o;
  logic [PageW-1:0] uar_page_i, setup_page_i, reject_page_o;
  logic [HandleW-1:0] setup_handle_i, work_handle_o;
  logic [CqW-1:0] completion_cq_i, reply_cq_i;
  logic [CqW-1:0] cqe_cq_o, index_cq_o, read_cq_o, notify_cq_o, fault_cq_o;
  logic [SizeW-1:0] setup_size_log2_i;
  logic [MaxCqLog2-1:0] cqe_slot_o;
  logic [MaxCqLog2:0] index_producer_o;
  logic [2:0] doorbell_commit_o, cq_commit_o;
  logic idle_o, wake_valid_o;
  logic [31:0] wake_at_o;

  pvrdma_slice #(NumQps, NumCqs, NumSrqs, NumPages, MaxCqLog2, NumTimers) slice (.*);
  pvrdma_slice_scoreboard #(NumQps, NumCqs, NumSrqs, NumPages, MaxCqLog2, NumTimers) scoreboard (.*);
  pvrdma_slice_checker #(HandleW, CqW, PageW, SizeW, MaxCqLog2) port_checker (.*);

  int unsigned state = 1;
  function automatic int unsigned below(int unsigned limit);
    state = state * 1664525 + 1013904223;
    return (state >> 8) % limit;
  endfunction

  // In each cycle an input starts with this chance, and an output stalls with that, in 1,000.
  int unsigned load = 0, stalls = 0;
  function automatic bit chance(int unsigned in_1000);
    return below(1000) < in_1000;
  endfunction

  // The driver: it has read each CQ up to an index that it was told of.
  logic [MaxCqLog2:0] consumer[NumCqs];
  logic [CqW+7:0] reads[$];
  int beats = 0, predicted = 0;

  always #1 clk_i = !clk_i;

  always @(posedge clk_i) begin
    now_i <= now_i + 1;
    {work_ready_i, reject_ready_i} <= {!chance(stalls), !chance(stalls)};
    {cqe_ready_i, index_ready_i, read_ready_i} <= {!chance(stalls), !chance(stalls), !chance(stalls)};
    {notify_ready_i, fault_ready_i, done_ready_i} <= {3{!chance(stalls)}};
    if (!rst_ni) begin
      {uar_valid_i, setup_valid_i, completion_valid_i, reply_valid_i} <= '0;
      foreach (consumer[cq]) consumer[cq] <= '0;
      reads.delete();
    end else begin
      if (!uar_valid_i || uar_ready_o) begin
        uar_valid_i <= chance(load);
        uar_page_i <= chance(50);
        uar_word_i <= 2'(below(3));
        uar_data_i <= 32'h2000_0000 << below(3) | below(chance(900) ? NumCqs : 8);
      end
      if (!setup_valid_i || setup_ready_o) begin
        setup_valid_i <= chance(load) && chance(50);
        setup_kind_i <= 2'(below(3));
        setup_handle_i <= HandleW'(below(NumQps));
        {setup_present_i, setup_page_i, setup_no_index_i} <= {chance(900), 1'b0, chance(100)};
        setup_size_log2_i <= SizeW'(below(MaxCqLog2 + 1));
      end
      if (!completion_valid_i || completion_ready_o) begin
        completion_valid_i <= chance(load / 2);
        completion_cq_i <= CqW'(below(NumCqs));
        completion_tag_i <= 24'(below(1 << 24));
        completion_solicited_i <= chance(300);
      end
      if (!reply_valid_i || reply_ready_o) begin
        reply_valid_i <= 1'b0;
        if (reads.size() != 0 && chance(400)) begin
          {reply_valid_i, reply_cq_i, reply_token_i} <= {1'b1, reads[0]};
          reply_consumer_i <= 32'(consumer[reads[0][8+:CqW]]);
          void'(reads.pop_front());
        end
      end
      if (read_valid_o && read_ready_i) reads.push_back({read_cq_o, read_token_o});
      if (index_valid_o && index_ready_i && chance(700)) consumer[index_cq_o] <= index_producer_o;
      beats <= beats + $countones(scoreboard.valid[Done:Work] & scoreboard.ready[Done:Work]);
    end
  end

  // A scoreboard of one's own would queue these. Here they are only counted.
  always @(negedge clk_i) begin
    int unsigned stream, f0, f1, f2, f3, f4;
    for (int unsigned i = 0; pvrdma_reference_predicted(scoreboard.model, i, stream, f0, f1, f2, f3, f4); i++)
      predicted++;
  end

  task automatic wait_edges(int edges);
    repeat (edges) @(negedge clk_i);
  endtask

  initial begin
    void'($value$plusargs("seed=%d", state));
    for (int phase = 0; phase < Phases; phase++) begin
      rst_ni = 1'b0;
      moderation_count_i = 16'(below(4));
      moderation_cycles_i = phase % 2 == 0 ? '0 : 30'(1 + below(60));
      wait_edges(1);
      rst_ni = 1'b1;
      // Dense traffic finds hazards, and sparse traffic lets a timer be timed.
      load = phase % 3 == 0 ? 25 : 100 + below(800);
      stalls = phase % 4 < 2 ? 0 : below(500);
      wait_edges(EdgesPerPhase);
      load = 0;
      wait_edges(EdgesToDrain);
      if (!scoreboard.drained()) $fatal(1, "the slice did not drain in phase %0d", phase);
    end
    if (beats != predicted) $fatal(1, "%0d beats came, of %0d predicted", beats, predicted);
    $display("pass: %0d beats, as the reference model predicted", beats);
    $finish;
  end

endmodule
