// Included in the pvrdma_cq_unit of users' slices that derive from the two-cycle one in
// tb/slice/released. It follows one CQ, chosen by the solver, and a driver that reads that CQ's
// ring. Named assertions are the claims; the others are the invariants that make them inductive.
`include "formal/prelude.svh"

localparam int FSlots = 1 << MaxCqLog2;

(* anyconst *) logic [CqW-1:0] f_cq;
(* anyseq *) logic f_driver_polls;

logic f_staged, f_fresh, f_step, f_set_up;
logic [5:0] f_held, f_moves;
logic [IndexW-1:0] f_size, f_mask;
entry_t f_entry;

assign f_staged = step_q != pvrdma_slice_pkg::CqNone;
assign f_fresh = !known_q && (sets_up || fills);  // Below the mark, but not yet written.
assign f_entry = f_cq < mark_q && !(f_fresh && cq_q == f_cq) ? cqs[f_cq] : '0;
assign f_size = IndexW'(1) << f_entry.size_log2;
assign f_mask = f_size + f_size - 1'b1;
assign f_step = committing && cq_q == f_cq;
assign f_set_up = !rst_ni || (f_step && sets_up);
assign f_held = cq_o == f_cq ? held_q : '0;
assign f_moves = f_held & valid_o & ready_i;

// The ring in host memory, as the ports show it.

logic [IndexW-1:0] f_written, f_read, f_written_d;
logic [FSlots-1:0] f_unread, f_read_bit, f_written_bit;
logic f_cqe_held, f_writes;

assign f_cqe_held = f_held[0] && !dropped_o;
assign f_writes = f_moves[0] && !dropped_o;
assign f_written_d = (f_written + f_writes) & f_mask;
assign f_written_bit = f_writes ? FSlots'(1) << slot_o : '0;
assign f_read_bit = f_driver_polls && f_read != f_written ? FSlots'(1) << (f_read & ~f_size) : '0;

always_ff @(posedge clk_i) begin
  f_written <= f_set_up ? '0 : f_written_d;
  f_read <= f_set_up ? '0 : (f_read + |f_read_bit) & f_mask;
  f_unread <= f_set_up ? '0 : f_unread & ~f_read_bit | f_written_bit;
end

// What the driver is owed: unread entries since the last notification, and its arm.

logic [FSlots-1:0] f_news, f_urgent, f_placed_bit;
logic [1:0] f_arm;
logic f_may_notify, f_asked, f_asking, f_owed, f_clears;

assign f_placed_bit = f_step && places ? FSlots'(1) << (f_entry.producer & ~f_size) : '0;
assign f_clears = f_set_up || (f_step && held_d[3]);
assign f_asking = f_held[2] && token_o == {f_entry.generation, pvrdma_slice_pkg::ReadArm};
assign f_owed = (f_arm == pvrdma_slice_pkg::ArmAny && f_news != '0) ||
    (f_arm == pvrdma_slice_pkg::ArmSolicited && f_urgent != '0);

always_ff @(posedge clk_i) begin
  f_news   <= f_clears ? '0 : f_news & ~f_read_bit | f_placed_bit;
  f_urgent <= f_clears ? '0 : f_urgent & ~f_read_bit | (solicited_q ? f_placed_bit : '0);
  if (f_clears) f_arm <= pvrdma_slice_pkg::ArmNone;
  else if (f_step && arms && f_arm != pvrdma_slice_pkg::ArmAny) begin
    f_arm <= action_q == pvrdma_slice_pkg::ControlArm ?
        pvrdma_slice_pkg::ArmAny : pvrdma_slice_pkg::ArmSolicited;
  end
  f_may_notify <= !f_set_up && ((f_step && arms) || (f_may_notify && !f_moves[3]));
  f_asked <= !f_set_up && (f_asked || (f_asking && f_moves[2])) &&
      !(f_step && step_q == pvrdma_slice_pkg::CqReply &&
        token_q == {f_entry.generation, pvrdma_slice_pkg::ReadArm});
end

// How far each index is ahead of the cached consumer index.
logic [IndexW-1:0] f_to_read, f_to_written, f_to_producer, f_to_urgent, f_to_reply;
assign f_to_read = (f_read - f_entry.consumer) & f_mask;
assign f_to_written = (f_written - f_entry.consumer) & f_mask;
assign f_to_producer = (f_entry.producer - f_entry.consumer) & f_mask;
assign f_to_urgent = (f_entry.urgent_at - f_entry.consumer) & f_mask;
assign f_to_reply = (consumer_q[IndexW-1:0] - f_entry.consumer) & f_mask;

logic [FSlots-1:0] f_slot_consistent;
for (genvar s = 0; s < FSlots; s++) begin : f_each_slot
  logic [IndexW-1:0] to_slot;
  logic undone;
  assign to_slot = (IndexW'(s) - f_entry.consumer) & (f_size - 1'b1);
  assign undone = s < f_size && to_slot >= f_to_read;
  assign f_slot_consistent[s] = f_unread[s] == (undone && to_slot < f_to_written) &&
      (!f_news[s] || (undone && to_slot < f_to_producer && f_entry.news)) &&
      (!f_urgent[s] || (f_news[s] && f_entry.urgent && to_slot <= f_to_urgent));
end

logic [NumTimers:0] f_its_timer;
assign f_its_timer[NumTimers] = step_q == pvrdma_slice_pkg::CqTimer &&
    {cq_q, deadline_q} == {f_cq, f_entry.deadline};
for (genvar t = 0; t < NumTimers; t++) begin : f_each_timer
  assign f_its_timer[t] = f_used[t] && f_slots[t*(CqW+32)+:CqW+32] == {f_cq, f_entry.deadline};
end

logic [NumCqs*EntryW-1:0] f_table;
for (genvar i = 0; i < NumCqs; i++) begin : f_each_cq
  assign f_table[i*EntryW+:EntryW] = cqs[i];
end

always_comb begin
  assume (f_cq < NumCqs);
  // What the doorbell unit sends.
  if (control_valid_i && control_action_i != pvrdma_slice_pkg::ControlAcknowledge) begin
    assume (control_action_i <= pvrdma_slice_pkg::ControlFill && control_cq_i < NumCqs);
    assume (control_size_log2_i <= MaxCqLog2);
    if (control_action_i == pvrdma_slice_pkg::ControlFill) assume (control_cq_i == mark_q);
    else if (control_action_i >= pvrdma_slice_pkg::ControlArm) assume (control_cq_i < mark_q);
    else assume (control_cq_i <= mark_q);
  end
  // A consumer index may be stale or nonsense, but never passes for more than the driver has read.
  if (f_started && f_step && step_q == pvrdma_slice_pkg::CqReply &&
      token_q[7:2] == f_entry.generation && consumer_q <= f_mask) begin
    assume (f_to_reply <= f_to_read || f_to_reply > f_to_producer);
  end
end

always_comb
  if (f_started) begin
    assert (mark_q <= NumCqs && step_q <= pvrdma_slice_pkg::CqFill);
    if (f_staged) assert (f_fresh ? cq_q + 1 == mark_q : known_q == (cq_q < mark_q));
    if (f_staged && known_q) cq_read_is_current : assert (entry_q == cqs[cq_q] && !fills);
    if (sets_up) assert (size_log2_q <= MaxCqLog2);
    if (arms) assert (known_q);
    if (blocked_q) blocked_completion_is_kept : assert (!completes);

    assert (f_entry.size_log2 <= MaxCqLog2 && f_slot_consistent == {FSlots{1'b1}});
    assert (((f_entry.producer | f_entry.consumer | f_written | f_read) & ~f_mask) == '0);
    assert (f_to_read <= f_to_written && f_to_written <= f_to_producer);
    ring_never_overfills : assert (f_to_producer <= f_size);
    assert (f_to_written + f_cqe_held == f_to_producer);
    if (!f_entry.present) assert (f_to_producer == '0);
    if (f_entry.urgent) assert (f_to_urgent < f_to_producer);
    if (f_held[1]) assert (producer_o == f_entry.producer);
    if (f_cqe_held) begin
      cqes_fill_the_ring_in_order :
      assert (slot_o == (f_written & ~f_size) && phase_o == (f_written < f_size));
    end
    if (f_writes) no_unread_cqe_is_overwritten : assert (!f_unread[slot_o]);
    if (f_moves[1]) cqe_precedes_its_index : assert (producer_o == f_written_d);
    if (f_moves[3]) index_precedes_notification : assert ((f_held[1:0] & ~f_moves[1:0]) == '0);

    assert (f_arm == f_entry.arm && f_arm <= pvrdma_slice_pkg::ArmAny);
    if (f_arm != pvrdma_slice_pkg::ArmNone) assert (f_may_notify && !f_held[3]);
    if (f_held[3]) one_notification_per_arm : assert (f_may_notify);
    if (f_owed) no_wake_up_is_lost : assert (f_entry.countdown != '0 || f_asking || f_asked);
    if (f_entry.countdown != '0) begin
      assert (f_arm != pvrdma_slice_pkg::ArmNone);
      delayed_notification_has_a_timer : assert (f_its_timer != '0);
    end
    if (idle_o && stalled == '0 && !timers_empty) sleep_ends_for_a_timer : assert (wake_valid_o);

    cq_wraps : cover (f_writes && !phase_o);
    cq_overflows : cover (f_moves[4] && !bad_index_o);
    cq_finds_room : cover (f_step && resumes && places);
    cq_arm_crosses_entry : cover (f_step && answers && !resumes && notifies && f_owed);
    cq_timer_notifies : cover (f_step && expires);
  end

`define CQ_DATA {cq_o, tag_o, dropped_o, slot_o, phase_o, producer_o, token_o, bad_index_o}
`define CQ_STATE { \
    f_table, f_slots, f_used, timer_cq, wake_at_o, mark_q, step_q, cq_q, known_q, entry_q, \
    action_q, size_log2_q, no_index_q, token_q, consumer_q, deadline_q, tag_q, solicited_q, \
    blocked_q, blocked_cq_q, held_q, `CQ_DATA}

always_ff @(posedge clk_i) begin
  if (f_ran) begin
    if ($past(valid_o & ~ready_i) != '0) begin
      cq_outputs_hold : assert (($past(valid_o & ~ready_i) & ~valid_o) == '0 && $stable(`CQ_DATA));
    end
    if ($past(idle_o)) cq_idle_changes_nothing : assert ($stable(`CQ_STATE));
  end
end
