// Gives each completion its slot, and decides on overflow, notification and moderation.
//
// A step takes two cycles: issue picks it and reads its table entry; commit decides, writes the
// entry back and loads the output registers.
module pvrdma_cq_unit #(
    parameter int NumCqs    = 2,
    parameter int MaxCqLog2 = 1,
    parameter int NumTimers = 2,
    parameter int CqW       = 1,
    parameter int SizeW     = 1
) (
    input logic clk_i,
    input logic rst_ni,

    input logic [31:0] now_i,
    input logic [15:0] moderation_count_i,
    input logic [29:0] moderation_cycles_i,

    input  logic             control_valid_i,
    output logic             control_ready_o,
    input  logic [      2:0] control_action_i,
    input  logic [  CqW-1:0] control_cq_i,
    input  logic [SizeW-1:0] control_size_log2_i,
    input  logic             control_no_index_i,

    input  logic           completion_valid_i,
    output logic           completion_ready_o,
    input  logic [CqW-1:0] completion_cq_i,
    input  logic [   23:0] completion_tag_i,
    input  logic           completion_solicited_i,

    input  logic           reply_valid_i,
    output logic           reply_ready_o,
    input  logic [CqW-1:0] reply_cq_i,
    input  logic [    7:0] reply_token_i,
    input  logic [   31:0] reply_consumer_i,

    // The six outputs of a step share their CQ. From bit 0: cqe, index, read, notify, fault, done.
    output logic [          5:0] valid_o,
    input  logic [          5:0] ready_i,
    output logic [      CqW-1:0] cq_o,
    output logic [         23:0] tag_o,
    output logic                 dropped_o,
    output logic [MaxCqLog2-1:0] slot_o,
    output logic                 phase_o,
    output logic [  MaxCqLog2:0] producer_o,
    output logic [          7:0] token_o,
    output logic                 bad_index_o,

    output logic [ 2:0] commit_o,
    output logic        idle_o,
    output logic        wake_valid_o,
    output logic [31:0] wake_at_o
);

  localparam int IndexW = MaxCqLog2 + 1;
  localparam int EntryW = 3 * IndexW + SizeW + 62;

  typedef struct packed {
    logic [31:0]       deadline;    // Of the delayed notification.
    logic [15:0]       countdown;   // Events until it goes early; zero if none is delayed.
    logic [5:0]        generation;  // Tells replies to this CQ from those to an earlier one.
    logic [1:0]        arm;
    logic              present;
    logic              no_index;
    logic              overflowed;
    logic              refreshing;
    logic              news;        // An entry has been written since the last notification.
    logic              urgent;      // So has a solicited one, which is not known to be read.
    logic [IndexW-1:0] urgent_at;   // The index of the last such entry.
    logic [IndexW-1:0] consumer;    // As last read from the host.
    logic [IndexW-1:0] producer;
    logic [SizeW-1:0]  size_log2;
  } entry_t;

  // Never reset: entries from the mark upward are hidden.
  logic [EntryW-1:0] cqs[NumCqs];
  logic [CqW:0] mark_q;

  logic [2:0] step_d, step_q;
  logic [CqW-1:0] cq_d, cq_q;
  logic known_d, known_q;
  entry_t entry_q, entry, entry_d;

  // The operands of whichever step it is.
  logic [2:0] action_q;
  logic [SizeW-1:0] size_log2_q;
  logic no_index_q;
  logic [7:0] token_q;
  logic [31:0] consumer_q, deadline_q;

  // The latest completion. While it is blocked, no other is accepted to replace it.
  logic [23:0] tag_q;
  logic solicited_q, blocked_d, blocked_q;
  logic [CqW-1:0] blocked_cq_q;

  logic [5:0] held_d, held_q, stalled;
  logic issuing, committing, loads;
  logic starts_timer, timers_empty, timers_full, timer_due;
  logic [CqW-1:0] timer_cq;

  assign stalled = held_q & ~ready_i;
  assign committing = step_q != pvrdma_slice_pkg::CqNone && stalled == '0;
  assign issuing = step_q == pvrdma_slice_pkg::CqNone || stalled == '0;

  // Issue

  assign timer_due = !timers_empty && $signed(now_i - wake_at_o) >= 0;
  assign wake_valid_o = !timers_empty && !timer_due;
  assign control_ready_o = issuing;
  assign reply_ready_o = issuing && !control_valid_i && !timer_due;
  assign completion_ready_o = reply_ready_o && !reply_valid_i && !blocked_d;
  assign known_d = {1'b0, cq_d} < mark_q;
  assign loads = issuing && step_d != pvrdma_slice_pkg::CqNone;

  always_comb begin
    if (control_valid_i) begin
      step_d = control_action_i == pvrdma_slice_pkg::ControlFill ?
          pvrdma_slice_pkg::CqFill : pvrdma_slice_pkg::CqControl;
      cq_d = control_cq_i;
    end else if (timer_due) begin
      step_d = pvrdma_slice_pkg::CqTimer;
      cq_d   = timer_cq;
    end else if (reply_valid_i) begin
      step_d = pvrdma_slice_pkg::CqReply;
      cq_d   = reply_cq_i;
    end else begin
      step_d = completion_valid_i && !blocked_d ?
          pvrdma_slice_pkg::CqCompletion : pvrdma_slice_pkg::CqNone;
      cq_d = completion_cq_i;
    end
  end

  // The doorbell unit fills the gaps, so a CQ that is new is the one at the mark.
  logic extends_mark;
  assign extends_mark = control_valid_i && !known_d &&
      control_action_i != pvrdma_slice_pkg::ControlAcknowledge;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      step_q <= pvrdma_slice_pkg::CqNone;
      mark_q <= '0;
    end else if (issuing) begin
      step_q <= step_d;
      if (extends_mark) mark_q <= mark_q + 1'b1;
    end
  end

  logic writes;

  always_ff @(posedge clk_i) begin
    if (writes) cqs[cq_q] <= entry_d;
    if (loads) begin
      // The step ahead may be writing the entry that this one reads.
      entry_q     <= writes && cq_q == cq_d ? entry_d : cqs[cq_d];
      cq_q        <= cq_d;
      known_q     <= known_d;
      action_q    <= control_action_i;
      size_log2_q <= control_size_log2_i;
      no_index_q  <= control_no_index_i;
      token_q     <= reply_token_i;
      consumer_q  <= reply_consumer_i;
      deadline_q  <= wake_at_o;
    end
    if (completion_valid_i && completion_ready_o) begin
      tag_q       <= completion_tag_i;
      solicited_q <= completion_solicited_i;
    end
  end

  // Commit: what the step is

  logic controls, arms, sets_up, fills, completes, answers, expires, its_cq_blocked;

  assign entry = known_q ? entry_q : '0;
  assign controls = step_q == pvrdma_slice_pkg::CqControl;
  assign fills = step_q == pvrdma_slice_pkg::CqFill;
  assign completes = step_q == pvrdma_slice_pkg::CqCompletion;
  assign arms = controls && (action_q == pvrdma_slice_pkg::ControlArm ||
      action_q == pvrdma_slice_pkg::ControlArmSolicited);
  assign sets_up = controls && (action_q == pvrdma_slice_pkg::ControlCreate ||
      action_q == pvrdma_slice_pkg::ControlRemove);
  assign answers = step_q == pvrdma_slice_pkg::CqReply && entry.present &&
      token_q[7:2] == entry.generation;
  // A timer that a notification has overtaken stays in the FIFO, and ends here.
  assign expires = step_q == pvrdma_slice_pkg::CqTimer && entry.countdown != '0 &&
      entry.deadline == deadline_q;
  assign its_cq_blocked = blocked_q && blocked_cq_q == cq_q;

  // Commit: the ring

  logic [IndexW-1:0] size, mask, moved, consumer, unread, producer;
  logic believed, still_urgent, usable, resumes, blocks, places, overflows, drops, refreshes;

  assign size = IndexW'(1) << entry.size_log2;
  assign mask = size | (size - 1'b1);
  // A consumer index is believed only if it lies between the last one and the producer's.
  assign moved = (consumer_q[IndexW-1:0] - entry.consumer) & mask;
  assign believed = answers && (consumer_q & ~(32'(mask))) == '0 &&
      moved <= ((entry.producer - entry.consumer) & mask);
  assign consumer = believed ? consumer_q[IndexW-1:0] : entry.consumer;
  assign still_urgent = entry.urgent &&
      !(believed && moved > ((entry.urgent_at - entry.consumer) & mask));
  assign unread = (entry.producer - consumer) & mask;
  assign producer = (entry.producer + 1'b1) & mask;

  assign usable = entry.present && !entry.overflowed;
  assign blocks = completes && usable && unread == size;
  assign resumes = answers && token_q[1:0] == pvrdma_slice_pkg::ReadFull && its_cq_blocked;
  assign places = ((completes && usable) || resumes) && unread != size;
  assign overflows = resumes && unread == size;
  assign drops = (completes && !usable) || overflows || (sets_up && its_cq_blocked);
  assign blocked_d = blocks || (blocked_q && !resumes && !(sets_up && its_cq_blocked));
  // Asking at half full leaves the other half to hide the round trip.
  assign refreshes = places && !entry.refreshing && unread + 1'b1 >= size >> 1;

  // Commit: notification

  logic [1:0] arm;
  logic [15:0] countdown;
  logic owes, rereads, raises, first, notifies;

  assign arm = !arms ? entry.arm :
      action_q == pvrdma_slice_pkg::ControlArm || entry.arm == pvrdma_slice_pkg::ArmAny ?
      pvrdma_slice_pkg::ArmAny : pvrdma_slice_pkg::ArmSolicited;
  assign owes = (arm == pvrdma_slice_pkg::ArmAny && entry.news && unread != '0) ||
      (arm == pvrdma_slice_pkg::ArmSolicited && still_urgent);
  // The arm was posted, so it may have crossed an entry that the driver has not seen.
  assign rereads = arms && owes;
  assign first = entry.countdown == '0;
  assign raises = (answers && token_q[1:0] == pvrdma_slice_pkg::ReadArm && owes && first) ||
      (places && (arm == pvrdma_slice_pkg::ArmAny ||
                  (arm == pvrdma_slice_pkg::ArmSolicited && solicited_q)));
  assign countdown = (first ? moderation_count_i : entry.countdown) - 1'b1;
  assign notifies = expires ||
      (raises && (moderation_cycles_i == '0 || countdown == '0 || (first && timers_full)));
  assign starts_timer = raises && first && !notifies;

  logic [31:0] deadline;
  assign deadline = now_i + 32'(moderation_cycles_i);
  assign writes = committing && (known_q || sets_up || fills);

  always_comb begin
    entry_d = entry;
    entry_d.arm = arm;
    entry_d.consumer = consumer;
    entry_d.urgent = still_urgent;
    if (overflows) entry_d.overflowed = 1'b1;
    if (refreshes) entry_d.refreshing = 1'b1;
    if (answers && token_q[1:0] == pvrdma_slice_pkg::ReadRefresh) entry_d.refreshing = 1'b0;
    if (places) begin
      entry_d.producer = producer;
      entry_d.news = 1'b1;
      if (solicited_q) begin
        entry_d.urgent = 1'b1;
        entry_d.urgent_at = entry.producer;
      end
    end
    if (raises) entry_d.countdown = countdown;
    if (starts_timer) entry_d.deadline = deadline;
    if (notifies) begin
      entry_d.arm = pvrdma_slice_pkg::ArmNone;
      entry_d.countdown = '0;
      entry_d.news = 1'b0;
      entry_d.urgent = 1'b0;
    end
    if (sets_up) begin
      entry_d = '0;
      entry_d.present = action_q == pvrdma_slice_pkg::ControlCreate;
      entry_d.size_log2 = size_log2_q;
      entry_d.no_index = no_index_q;
      entry_d.generation = entry.generation + 1'b1;
    end
  end

  // Outputs. Each waits for those below it, so a CQE precedes its index, and that its notification.

  logic [1:0] purpose;
  logic [5:0] behind_stall;

  assign purpose = blocks ? pvrdma_slice_pkg::ReadFull :
      rereads ? pvrdma_slice_pkg::ReadArm : pvrdma_slice_pkg::ReadRefresh;
  assign behind_stall = {
    |stalled[4:0], |stalled[3:0], |stalled[2:0], |stalled[1:0], stalled[0], 1'b0
  };
  assign valid_o = held_q & ~behind_stall;
  assign held_d = {
    controls && !arms,
    overflows || (answers && !believed),
    notifies,
    blocks || rereads || refreshes,
    places && !entry.no_index,
    places || drops
  };

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      held_q    <= '0;
      blocked_q <= 1'b0;
    end else if (committing) begin
      held_q    <= held_d;
      blocked_q <= blocked_d;
    end else begin
      held_q <= held_q & ~(valid_o & ready_i);
    end
  end

  always_ff @(posedge clk_i) begin
    if (committing) begin
      cq_o        <= cq_q;
      tag_o       <= tag_q;
      dropped_o   <= drops;
      slot_o      <= drops ? '0 : MaxCqLog2'(entry.producer & ~size);
      phase_o     <= !drops && entry.producer < size;
      producer_o  <= producer;
      token_o     <= {entry.generation, purpose};
      bad_index_o <= !overflows;
      if (blocks) blocked_cq_q <= cq_q;
    end
  end

  assign commit_o = committing ? step_q : pvrdma_slice_pkg::CqNone;
  assign idle_o   = !loads && !committing && (valid_o & ready_i) == '0;

`ifdef FORMAL
  logic [NumTimers*(CqW+32)-1:0] f_slots;
  logic [NumTimers-1:0] f_used;
`endif

  // Every timer runs for the same time, so the oldest is the next to end.
  pvrdma_fifo #(
      .Width(CqW + 32),
      .Depth(NumTimers)
  ) timer_fifo (
      .clk_i,
      .rst_ni,
      .push_i(committing && starts_timer),
      .data_i({cq_q, deadline}),
      .pop_i(issuing && step_d == pvrdma_slice_pkg::CqTimer),
      .head_o({timer_cq, wake_at_o}),
`ifdef FORMAL
      .f_slots_o(f_slots),
      .f_used_o(f_used),
`endif
      .empty_o(timers_empty),
      .full_o(timers_full)
  );

`ifdef VERILATOR
  // Tables are too large for the waves, so one entry is shown: that of +traced_cq=HANDLE.
  // verilator coverage_off
  // verilator lint_off UNUSED
  int traced_cq;
  entry_t traced;
  initial if (!$value$plusargs("traced_cq=%d", traced_cq)) traced_cq = 0;
  assign traced = traced_cq < 32'(mark_q) && !(traced_cq == 32'(cq_q) && !known_q &&
      step_q != pvrdma_slice_pkg::CqNone) ? cqs[CqW'(traced_cq)] : '0;
  // verilator lint_on UNUSED
  // verilator coverage_on
`endif

`ifdef FORMAL
  `include "formal/cq_properties.svh"
`endif

endmodule
