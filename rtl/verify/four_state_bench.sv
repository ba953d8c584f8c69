// Random traffic for a four-state simulator. Every register and table of the slice starts as X,
// reset lasts one edge, and an input's fields are X while it is not valid. The port checker fails
// at the first X that reaches a handshake or a valid beat.
module four_state_bench;

  // As `four_states` elaborates the slice.
  localparam int HandleW = 3, CqW = 3, PageW = 1, SizeW = 2, MaxCqLog2 = 2;
  localparam int Edges = 4000;

  logic clk_i = 1'b0, rst_ni = 1'b0;
  logic [31:0] now_i = '0;
  logic [15:0] moderation_count_i = 16'd2;
  logic [29:0] moderation_cycles_i = 30'd9;

  logic uar_valid_i = 1'b0, setup_valid_i = 1'b0, completion_valid_i = 1'b0, reply_valid_i = 1'b0;
  logic setup_present_i, setup_no_index_i, completion_solicited_i;
  logic [PageW-1:0] uar_page_i, setup_page_i;
  logic [1:0] uar_word_i, setup_kind_i;
  logic [31:0] uar_data_i, reply_consumer_i;
  logic [HandleW-1:0] setup_handle_i;
  logic [SizeW-1:0] setup_size_log2_i;
  logic [CqW-1:0] completion_cq_i, reply_cq_i;
  logic [23:0] completion_tag_i;
  logic [7:0] reply_token_i;
  logic [7:0] ready = '0;

  wire uar_ready_o, setup_ready_o, completion_ready_o, reply_ready_o;
  wire work_valid_o, reject_valid_o, cqe_valid_o, index_valid_o, read_valid_o, notify_valid_o;
  wire fault_valid_o, done_valid_o, cqe_dropped_o, cqe_phase_o, fault_kind_o;
  wire work_ready_i, reject_ready_i, cqe_ready_i, index_ready_i, read_ready_i, notify_ready_i;
  wire fault_ready_i, done_ready_i;
  wire [1:0] work_kind_o, reject_word_o, reject_reason_o;
  wire [HandleW-1:0] work_handle_o;
  wire [PageW-1:0] reject_page_o;
  wire [31:0] reject_data_o;
  wire [CqW-1:0] cqe_cq_o, index_cq_o, read_cq_o, notify_cq_o, fault_cq_o;
  wire [23:0] cqe_tag_o;
  wire [MaxCqLog2-1:0] cqe_slot_o;
  wire [MaxCqLog2:0] index_producer_o;
  wire [7:0] read_token_o;
  // A slice need not have these.
  wire [2:0] doorbell_commit_o, cq_commit_o;
  wire idle_o, wake_valid_o;
  wire [31:0] wake_at_o;

  wire [7:0] valid = {
    done_valid_o, fault_valid_o, notify_valid_o, read_valid_o,
    index_valid_o, cqe_valid_o, reject_valid_o, work_valid_o
  };
  assign {done_ready_i, fault_ready_i, notify_ready_i, read_ready_i,
          index_ready_i, cqe_ready_i, reject_ready_i, work_ready_i} = ready;

  pvrdma_slice slice (.*);
  pvrdma_slice_checker #(HandleW, CqW, PageW, SizeW, MaxCqLog2) port_checker (.*);

  function automatic int unsigned below(input int unsigned limit);
    below = $unsigned($random) % limit;
  endfunction

  logic [CqW+7:0] reads[Edges];
  int reads_asked = 0, reads_answered = 0, beats = 0;
  logic [7:0] seen = '0;

  always #1 clk_i = !clk_i;

  always @(posedge clk_i) begin
    rst_ni <= 1'b1;
    now_i  <= now_i + 1;
    ready  <= 8'(below(256) | below(256));
    if (rst_ni) begin
      if (^{doorbell_commit_o, cq_commit_o} === 1'bx && cq_commit_o !== 3'bzzz) begin
        $fatal(1, "a commit port is unknown");
      end
      if (idle_o === 1'bx || wake_valid_o === 1'bx || (wake_valid_o === 1'b1 && ^wake_at_o === 1'bx))
        $fatal(1, "idle_o or a wake port is unknown");
      seen  <= seen | (valid & ready);
      beats <= beats + $countones(valid & ready);

      if (!uar_valid_i || uar_ready_o) begin
        {uar_valid_i, uar_page_i, uar_word_i, uar_data_i} <= {1'b0, {PageW + 34{1'bx}}};
        if (below(3) == 0) begin
          {uar_valid_i, uar_page_i, uar_word_i} <= {1'b1, PageW'(below(8) == 0), 2'(below(4))};
          uar_data_i <= 32'h2000_0000 << below(3) | below(8);
        end
      end
      if (!setup_valid_i || setup_ready_o) begin
        setup_valid_i <= 1'b0;
        {setup_kind_i, setup_handle_i, setup_present_i} <= 'x;
        {setup_page_i, setup_size_log2_i, setup_no_index_i} <= 'x;
        if (below(25) == 0) begin
          setup_valid_i <= 1'b1;
          {setup_kind_i, setup_handle_i} <= {2'(below(3)), HandleW'(below(8))};
          {setup_present_i, setup_page_i} <= {below(8) != 0, PageW'(0)};
          {setup_size_log2_i, setup_no_index_i} <= {SizeW'(below(MaxCqLog2 + 1)), below(4) == 0};
        end
      end
      if (!completion_valid_i || completion_ready_o) begin
        completion_valid_i <= 1'b0;
        {completion_cq_i, completion_tag_i, completion_solicited_i} <= 'x;
        if (below(3) == 0) begin
          completion_valid_i <= 1'b1;
          {completion_cq_i, completion_tag_i, completion_solicited_i} <= $random;
        end
      end
      if (!reply_valid_i || reply_ready_o) begin
        reply_valid_i <= 1'b0;
        {reply_cq_i, reply_token_i, reply_consumer_i} <= 'x;
        if (reads_answered < reads_asked && below(2) == 0) begin
          {reply_valid_i, reply_cq_i, reply_token_i} <= {1'b1, reads[reads_answered]};
          reply_consumer_i <= below(2 << MaxCqLog2);
          reads_answered <= reads_answered + 1;
        end
      end
      if (read_valid_o && read_ready_i) begin
        reads[reads_asked] <= {read_cq_o, read_token_o};
        reads_asked <= reads_asked + 1;
      end
    end
    if (now_i == Edges) begin
      if (seen != '1) $fatal(1, "an output never moved: from work in bit 0, those that did are %b", seen);
      $display("no X at a port in %0d edges after reset, with %0d beats out", Edges, beats);
      $finish;
    end
  end

endmodule
