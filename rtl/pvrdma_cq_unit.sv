// Gives each completion its slot, and decides on overflow, notification and moderation.
//
// A step takes three cycles: issue picks it and addresses the table; fetch registers the entry,
// since a RAM's output comes too late in the cycle for arithmetic; commit decides, writes the entry
// back and loads the output registers. Commit forwards its entry to both stages behind it, so a
// step can start in every cycle, even on one CQ.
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
  localparam int EntryW = 3 * IndexW + SizeW + 63;
  localparam int TimersW = $clog2(NumTimers + 1);

  // It holds distances from the producer index, not indices, so that no decision needs more than
  // one subtraction and one comparison.
  typedef struct packed {
    logic [31:0]       deadline;    // Of the delayed notification.
    logic [15:0]       countdown;   // Events until it goes early; zero if none is delayed.
    logic [5:0]        generation;  // Tells replies to this CQ from those to an earlier one.
    logic [1:0]        arm;
    logic              present;
    logic              no_index;
    logic              overflowed;
    logic              full;        // The next completion blocks.
    logic              refreshing;
    logic              news;        // An entry has been written since the last notification.
    logic              urgent;      // So has a solicited one, which is not known to be read.
    logic [IndexW-1:0] urgent_age;  // How many entries have followed the last such one.
    logic [IndexW-1:0] unread;      // By the consumer index that was last read from the host.
    logic [IndexW-1:0] producer;
    logic [SizeW-1:0]  size_log2;
  } entry_t;

  // The operands of whichever step it is.
  typedef struct packed {
    logic [CqW-1:0]   cq;
    logic             known;      // The entry is below the mark.
    logic [2:0]       action;
    logic [SizeW-1:0] size_log2;
    logic             no_index;
    logic [7:0]       token;
    logic [31:0]      value;      // A reply's consumer index, or a timer's deadline.
  } operands_t;

  // Never reset: entries from the mark upward are hidden.
  logic [EntryW-1:0] cqs[NumCqs];
  logic [CqW:0] mark_q;

  logic [2:0] issue_step, fetch_step_q, step_q;
  operands_t issue, fetch_q, op_q;
  entry_t fetched_q, fetched, entry_q, entry_d;
  logic [IndexW-1:0] mask_q;  // Of an index of entry_q, which runs over two laps.

  // The latest completion of each stage. While one is blocked, no other follows to replace it.
  logic [23:0] fetch_tag_q, tag_q;
  logic fetch_solicited_q, solicited_q, blocked_q;
  logic [CqW-1:0] blocked_cq_q;

  logic [5:0] held_d, held_q, stalled;
  logic advancing, issuing, fetching, committing, stores, blocks, may_block;
  logic timers_empty, timer_due, unused_timer_fifo_full;
  logic [CqW-1:0] timer_cq;
  logic [TimersW-1:0] timers_q;  // In the FIFO, or on their way from it to commit.

  assign stalled = held_q & ~ready_i;
  assign advancing = step_q == pvrdma_slice_pkg::CqNone || stalled == '0;
  assign fetching = advancing && fetch_step_q != pvrdma_slice_pkg::CqNone;
  assign committing = advancing && step_q != pvrdma_slice_pkg::CqNone;

  // Issue

  logic admits, control_turn, timer_turn, reply_turn, completion_turn, extends_mark;

  assign timer_due = !timers_empty && $signed(now_i - wake_at_o) >= 0;
  assign wake_valid_o = !timers_empty && !timer_due;
  // A completion that followed a blocked one into the pipeline would shut out the reply.
  assign admits = !blocked_q && !blocks && !may_block;

  pvrdma_arbiter #(
      .Ports(4)
  ) arbiter (
      .clk_i,
      .rst_ni,
      .request_i({completion_valid_i && admits, reply_valid_i, timer_due, control_valid_i}),
      .turn_o   ({completion_turn, reply_turn, timer_turn, control_turn}),
      .grant_i  (advancing)
  );

  assign control_ready_o = advancing && control_turn;
  assign reply_ready_o = advancing && reply_turn;
  assign completion_ready_o = advancing && completion_turn && admits;
  assign issuing = advancing && issue_step != pvrdma_slice_pkg::CqNone;

  always_comb begin
    issue_step = completion_valid_i && admits ?
        pvrdma_slice_pkg::CqCompletion : pvrdma_slice_pkg::CqNone;
    issue.cq = completion_cq_i;
    issue.known = {1'b0, completion_cq_i} < mark_q;
    issue.action = control_action_i;
    issue.size_log2 = control_size_log2_i;
    issue.no_index = control_no_index_i;
    issue.token = reply_token_i;
    issue.value = reply_consumer_i;
    if (control_valid_i && control_turn) begin
      issue_step = control_action_i == pvrdma_slice_pkg::ControlFill ?
          pvrdma_slice_pkg::CqFill : pvrdma_slice_pkg::CqControl;
      issue.cq = control_cq_i;
      issue.known = {1'b0, control_cq_i} < mark_q;
    end else if (timer_due && timer_turn) begin
      issue_step = pvrdma_slice_pkg::CqTimer;
      issue.cq = timer_cq;
      issue.known = 1'b1;
      issue.value = wake_at_o;
    end else if (reply_valid_i && reply_turn) begin
      issue_step = pvrdma_slice_pkg::CqReply;
      issue.cq = reply_cq_i;
      issue.known = {1'b0, reply_cq_i} < mark_q;
    end
  end

  // The doorbell unit fills the gaps, so a CQ that is new is the one at the mark.
  assign extends_mark = control_valid_i && control_turn && !issue.known &&
      control_action_i != pvrdma_slice_pkg::ControlAcknowledge;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      fetch_step_q <= pvrdma_slice_pkg::CqNone;
      step_q       <= pvrdma_slice_pkg::CqNone;
      mark_q       <= '0;
    end else if (advancing) begin
      fetch_step_q <= issue_step;
      step_q       <= fetch_step_q;
      if (extends_mark) mark_q <= mark_q + 1'b1;
    end
  end

  logic writes;
  assign writes = committing && stores;

  always_ff @(posedge clk_i) begin
    if (writes) cqs[op_q.cq] <= entry_d;
    if (issuing) begin
      fetched_q <= writes && op_q.cq == issue.cq ? entry_d : cqs[issue.cq];
      fetch_q   <= issue;
    end
    if (completion_valid_i && completion_ready_o) begin
      fetch_tag_q       <= completion_tag_i;
      fetch_solicited_q <= completion_solicited_i;
    end
  end

  // Fetch

  logic forwards, may_stay_full;

  assign forwards = stores && op_q.cq == fetch_q.cq;
  assign fetched = forwards ? entry_d : fetch_q.known ? fetched_q : '0;
  assign may_block = fetch_step_q == pvrdma_slice_pkg::CqCompletion &&
      (forwards ? may_stay_full : fetch_q.known && fetched_q.full);

  always_ff @(posedge clk_i) begin
    if (fetching) begin
      op_q        <= fetch_q;
      entry_q     <= fetched;
      mask_q      <= ~({{MaxCqLog2{1'b1}}, 1'b0} << fetched.size_log2);
      tag_q       <= fetch_tag_q;
      solicited_q <= fetch_solicited_q;
    end
  end

  // Commit: what the step is

  logic controls, arms, sets_up, fills, completes, answers, ends_timer, expires, its_cq_blocked;

  assign controls = step_q == pvrdma_slice_pkg::CqControl;
  assign fills = step_q == pvrdma_slice_pkg::CqFill;
  assign completes = step_q == pvrdma_slice_pkg::CqCompletion;
  assign ends_timer = step_q == pvrdma_slice_pkg::CqTimer;
  assign arms = controls && (op_q.action == pvrdma_slice_pkg::ControlArm ||
      op_q.action == pvrdma_slice_pkg::ControlArmSolicited);
  assign sets_up = controls && (op_q.action == pvrdma_slice_pkg::ControlCreate ||
      op_q.action == pvrdma_slice_pkg::ControlRemove);
  assign answers = step_q == pvrdma_slice_pkg::CqReply && entry_q.present &&
      op_q.token[7:2] == entry_q.generation;
  // A timer that a notification has overtaken stays in the FIFO, and ends here.
  assign expires = ends_timer && entry_q.countdown != '0 && entry_q.deadline == op_q.value;
  assign its_cq_blocked = blocked_q && blocked_cq_q == op_q.cq;
  assign stores = (step_q != pvrdma_slice_pkg::CqNone && op_q.known) || sets_up || fills;

  // Commit: the ring

  logic [IndexW-1:0] size, producer, reported, unread, unread_with_it;
  logic in_range, believed, full, still_urgent, usable, resumes, places, overflows, drops;
  logic one_slot_left, takes_last_slot, reaches_half, refreshes;

  assign size = mask_q ^ (mask_q >> 1);
  assign producer = (entry_q.producer + 1'b1) & mask_q;
  // A consumer index is believed only if it lies between the last one and the producer's.
  assign in_range = answers && (op_q.value & ~(32'(mask_q))) == '0;
  assign reported = (entry_q.producer - op_q.value[IndexW-1:0]) & mask_q;
  assign believed = in_range && reported <= entry_q.unread;
  // Neither of these need wait for `believed`, which each of their comparisons implies.
  assign full = entry_q.full && !(in_range && (reported & size) == '0);
  assign still_urgent = entry_q.urgent && !(in_range && reported <= entry_q.urgent_age);

  // `believed` comes late, so each is worked out for both counts and chosen last.
  logic [IndexW-1:0] reported_with_it, kept_with_it;
  assign reported_with_it = (entry_q.producer - op_q.value[IndexW-1:0] + 1'b1) & mask_q;
  assign kept_with_it = entry_q.unread + 1'b1;
  assign one_slot_left = entry_q.unread == mask_q >> 1;
  assign unread = believed ? reported : entry_q.unread;
  assign unread_with_it = believed ? reported_with_it : kept_with_it;
  assign takes_last_slot = believed ? (reported_with_it & size) != '0 : one_slot_left;
  assign reaches_half = believed ?
      (reported_with_it & ~(mask_q >> 2)) != '0 : (kept_with_it & ~(mask_q >> 2)) != '0;

  assign usable = entry_q.present && !entry_q.overflowed;
  assign blocks = completes && entry_q.full;
  assign resumes = answers && op_q.token[1:0] == pvrdma_slice_pkg::ReadFull && its_cq_blocked;
  assign places = ((completes && usable) || resumes) && !full;
  assign overflows = resumes && full;
  assign drops = (completes && !usable) || overflows || (sets_up && its_cq_blocked);
  // Asking at half full leaves the other half to hide the round trip.
  assign refreshes = places && !entry_q.refreshing && reaches_half;
  // Issue cannot wait to see whether a reply makes room, so this supposes that it does not.
  assign may_stay_full = !sets_up && (entry_q.full || (completes && usable && one_slot_left));

  // Commit: notification

  logic [1:0] arm;
  logic [15:0] countdown;
  logic any_unread, owes, rereads, raises, first, hurries, notifies, starts_timer;

  assign arm = !arms ? entry_q.arm :
      op_q.action == pvrdma_slice_pkg::ControlArm || entry_q.arm == pvrdma_slice_pkg::ArmAny ?
      pvrdma_slice_pkg::ArmAny : pvrdma_slice_pkg::ArmSolicited;
  assign any_unread = entry_q.unread != '0 &&
      !(in_range && op_q.value[IndexW-1:0] == entry_q.producer);
  assign owes = (arm == pvrdma_slice_pkg::ArmAny && entry_q.news && any_unread) ||
      (arm == pvrdma_slice_pkg::ArmSolicited && still_urgent);
  // The arm was posted, so it may have crossed an entry that the driver has not seen.
  assign rereads = arms && owes;
  assign first = entry_q.countdown == '0;
  assign raises = (answers && op_q.token[1:0] == pvrdma_slice_pkg::ReadArm && owes && first) ||
      (places && (arm == pvrdma_slice_pkg::ArmAny ||
                  (arm == pvrdma_slice_pkg::ArmSolicited && solicited_q)));
  assign countdown = first ? moderation_count_i : entry_q.countdown;
  assign hurries = moderation_cycles_i == '0 || countdown == 16'd1 ||
      (first && timers_q == TimersW'(NumTimers));
  assign notifies = expires || (raises && hurries);
  assign starts_timer = raises && first && !hurries;

  logic [31:0] deadline;
  assign deadline = now_i + 32'(moderation_cycles_i);

  always_comb begin
    entry_d = entry_q;
    entry_d.arm = arm;
    entry_d.unread = unread;
    entry_d.full = full && !overflows;
    entry_d.urgent = still_urgent;
    if (overflows) entry_d.overflowed = 1'b1;
    if (refreshes) entry_d.refreshing = 1'b1;
    if (answers && op_q.token[1:0] == pvrdma_slice_pkg::ReadRefresh) entry_d.refreshing = 1'b0;
    if (places) begin
      entry_d.producer = producer;
      entry_d.unread = unread_with_it;
      entry_d.full = takes_last_slot;
      entry_d.news = 1'b1;
      entry_d.urgent_age = entry_q.urgent_age + 1'b1;
      if (solicited_q) begin
        entry_d.urgent = 1'b1;
        entry_d.urgent_age = '0;
      end
    end
    if (raises) entry_d.countdown = countdown - 1'b1;
    if (starts_timer) entry_d.deadline = deadline;
    if (notifies) begin
      entry_d.arm = pvrdma_slice_pkg::ArmNone;
      entry_d.countdown = '0;
      entry_d.news = 1'b0;
      entry_d.urgent = 1'b0;
    end
    if (sets_up) begin
      entry_d = '0;
      entry_d.present = op_q.action == pvrdma_slice_pkg::ControlCreate;
      entry_d.size_log2 = op_q.size_log2;
      entry_d.no_index = op_q.no_index;
      entry_d.generation = entry_q.generation + 1'b1;
    end
  end

  // Outputs. Each waits for those below it, so a CQE precedes its index, and that its notification.

  logic [1:0] purpose;
  logic [5:0] behind_stall;

  assign purpose = blocks ? pvrdma_slice_pkg::ReadFull :
      arms ? pvrdma_slice_pkg::ReadArm : pvrdma_slice_pkg::ReadRefresh;
  assign behind_stall = {
    |stalled[4:0], |stalled[3:0], |stalled[2:0], |stalled[1:0], stalled[0], 1'b0
  };
  assign valid_o = held_q & ~behind_stall;
  assign held_d = {
    controls && !arms,
    overflows || (answers && !believed),
    notifies,
    blocks || rereads || refreshes,
    places && !entry_q.no_index,
    places || drops
  };

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      held_q    <= '0;
      blocked_q <= 1'b0;
      timers_q  <= '0;
    end else if (committing) begin
      held_q    <= held_d;
      blocked_q <= blocks || (blocked_q && !resumes && !(sets_up && its_cq_blocked));
      if (starts_timer) timers_q <= timers_q + 1'b1;
      if (ends_timer) timers_q <= timers_q - 1'b1;
    end else begin
      held_q <= held_q & ~(valid_o & ready_i);
    end
  end

  always_ff @(posedge clk_i) begin
    if (committing) begin
      cq_o        <= op_q.cq;
      tag_o       <= tag_q;
      dropped_o   <= drops;
      slot_o      <= drops ? '0 : MaxCqLog2'(entry_q.producer & ~size);
      phase_o     <= !drops && (entry_q.producer & size) == '0;
      producer_o  <= producer;
      token_o     <= {entry_q.generation, purpose};
      bad_index_o <= !overflows;
      if (blocks) blocked_cq_q <= op_q.cq;
    end
  end

  assign commit_o = committing ? step_q : pvrdma_slice_pkg::CqNone;
  assign idle_o   = !issuing && !fetching && !committing && (valid_o & ready_i) == '0;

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
      .data_i({op_q.cq, deadline}),
      .pop_i(advancing && timer_due && timer_turn),
      .head_o({timer_cq, wake_at_o}),
`ifdef FORMAL
      .f_slots_o(f_slots),
      .f_used_o(f_used),
`endif
      .empty_o(timers_empty),
      .full_o(unused_timer_fifo_full)
  );

`ifdef VERILATOR
  // Tables are too large for the waves, so one entry is shown: that of +traced_cq=HANDLE.
  // verilator coverage_off
  // verilator lint_off UNUSED
  struct packed {
    logic [31:0]       deadline;
    logic [15:0]       countdown;
    logic [5:0]        generation;
    logic [1:0]        arm;
    logic              present;
    logic              no_index;
    logic              overflowed;
    logic              full;
    logic              refreshing;
    logic              news;
    logic              urgent;
    logic [IndexW-1:0] consumer;
    logic [IndexW-1:0] producer;
    logic [SizeW-1:0]  size_log2;
  } traced;
  int traced_cq;
  initial if (!$value$plusargs("traced_cq=%d", traced_cq)) traced_cq = 0;
  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      traced <= '0;
    end else if (writes && traced_cq == 32'(op_q.cq)) begin
      traced <= {
        entry_d[EntryW-1:3*IndexW+SizeW],
        (entry_d.producer - entry_d.unread) & mask_q,
        entry_d.producer,
        entry_d.size_log2
      };
    end
  end
  // verilator lint_on UNUSED
  // verilator coverage_on
`endif

`ifndef SYNTHESIS
  // verilator coverage_off
  always @(posedge clk_i) begin
    if (rst_ni) begin
      blocked_completion_is_kept : assert (!(blocked_q && completes));
      if (arms) arm_finds_its_cq : assert (op_q.known);
      if (ends_timer) timer_was_counted : assert (timers_q != '0);
      if (step_q != pvrdma_slice_pkg::CqNone && op_q.known) begin
        cq_read_is_current : assert (entry_q == cqs[op_q.cq]);
      end
`ifndef FORMAL
      // The proof makes these claims of one CQ, which the solver chooses.
      if (completes && usable) begin
        ring_is_within_its_size : assert (entry_q.unread <= size);
        full_means_no_room : assert (entry_q.full == (entry_q.unread == size));
        urgent_entry_is_unread : assert (!entry_q.urgent || entry_q.urgent_age < entry_q.unread);
      end
      if (notifies) notification_was_armed : assert (arm != pvrdma_slice_pkg::ArmNone);
`endif
    end
  end
  // verilator coverage_on
`endif

`ifdef FORMAL
  `include "formal/cq_pipeline_properties.svh"
`endif

endmodule
