// Included in pvrdma_fifo. Its user's duties, which the module asserts, are assumed when it is
// proved alone.
`include "formal/prelude.svh"

function automatic logic [CountW-1:0] f_place(input logic [PointerW-1:0] slot, head);
  f_place = slot >= head ? CountW'(slot - head) : CountW'(Depth) - CountW'(head - slot);
endfunction

logic [PointerW-1:0] f_head;
assign f_head = read_q == '0 ? PointerW'(Depth - 1) : read_q - 1'b1;

for (genvar i = 0; i < Depth; i++) begin : f_each_slot
  assign f_slots_o[i*Width+:Width] = slots[i];
  assign f_used_o[i] = f_place(PointerW'(i), f_head) < count_q;
end

always_comb
  if (f_started) begin
    assert (read_q < Depth && write_q < Depth && count_q <= Depth);
    assert (f_place(write_q, f_head) == (full_o ? '0 : count_q));
    if (!empty_o) assert (head_o == slots[f_head]);
    if (count_q > 1) assert (second_q == slots[read_q]);
`ifdef PROVE_fifo
    assume (!(push_i && full_o) && !(pop_i && empty_o));
`endif
  end

`ifdef PROVE_fifo
// One item, chosen by the solver, is followed from its push to its pop.
(* anyseq *) logic f_choose;
logic f_following;
logic [Width-1:0] f_item;
logic [PointerW-1:0] f_slot;
logic [CountW-1:0] f_ahead;

always_ff @(posedge clk_i) begin
  if (!rst_ni) begin
    f_following <= 1'b0;
  end else if (f_following) begin
    f_following <= !(pop_i && f_ahead == '0);
    f_ahead <= f_ahead - CountW'(pop_i);
  end else begin
    f_following <= push_i && f_choose;
    f_item <= data_i;
    f_slot <= write_q;
    f_ahead <= count_q - CountW'(pop_i);
  end
end

always_comb
  if (f_started && f_following) begin
    assert (f_slot < Depth && f_ahead < count_q && f_place(f_slot, f_head) == f_ahead);
    assert (slots[f_slot] == f_item);
    if (f_ahead == '0) fifo_keeps_order : assert (!empty_o && head_o == f_item);
    fifo_pops_when_full : cover (full_o && pop_i && f_ahead == '0 && f_head != '0);
  end
`endif
