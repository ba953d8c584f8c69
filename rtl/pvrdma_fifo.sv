// A FIFO in RAM whose head is valid the cycle after its push. The user never pushes to a full
// one or pops an empty one.
//
// A RAM's output comes late in the cycle, so the RAM is read one item ahead and the head is a
// register.
module pvrdma_fifo #(
    parameter int Width = 1,
    parameter int Depth = 2
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   push_i,
    input  logic [      Width-1:0] data_i,
    input  logic                   pop_i,
    output logic [      Width-1:0] head_o,
`ifdef FORMAL
    // Every slot, and whether it is in the queue, for the invariants of the user's proof.
    output logic [Depth*Width-1:0] f_slots_o,
    output logic [      Depth-1:0] f_used_o,
`endif
    output logic                   empty_o,
    output logic                   full_o
);

  localparam int PointerW = $clog2(Depth);
  localparam int CountW = $clog2(Depth + 1);

  logic [Width-1:0] slots[Depth];
  logic [Width-1:0] second_q;  // The item behind the head, which is in slot read_q.
  logic [PointerW-1:0] read_d, read_q, write_q;
  logic [CountW-1:0] count_q;

  function automatic logic [PointerW-1:0] following(input logic [PointerW-1:0] pointer);
    following = pointer == PointerW'(Depth - 1) ? '0 : pointer + 1'b1;
  endfunction

  assign empty_o = count_q == '0;
  assign full_o  = count_q == CountW'(Depth);
  assign read_d  = pop_i ? following(read_q) : read_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      read_q  <= PointerW'(1);
      write_q <= '0;
      count_q <= '0;
    end else begin
      read_q <= read_d;
      if (push_i) write_q <= following(write_q);
      if (push_i != pop_i) count_q <= pop_i ? count_q - 1'b1 : count_q + 1'b1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (push_i) slots[write_q] <= data_i;
    if (push_i || pop_i) second_q <= push_i && write_q == read_d ? data_i : slots[read_d];
    if (pop_i) head_o <= count_q == CountW'(1) ? data_i : second_q;
    else if (push_i && empty_o) head_o <= data_i;
  end

`ifndef SYNTHESIS
  // verilator coverage_off
  always @(posedge clk_i) begin
    if (rst_ni) begin
      fifo_never_overflows : assert (!(push_i && full_o));
      fifo_never_underflows : assert (!(pop_i && empty_o));
    end
  end
  // verilator coverage_on
`endif

`ifdef FORMAL
  `include "formal/read_ahead_fifo_properties.svh"
`endif

endmodule
