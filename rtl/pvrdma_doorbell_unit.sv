// Checks doorbells against their owners, coalesces them, and queues the work for the scheduler.
//
// A step takes two cycles: issue picks it and reads its table entry; commit decides, writes the
// entry back and loads the output registers.
module pvrdma_doorbell_unit #(
    parameter int NumQps  = 2,
    parameter int NumCqs  = 2,
    parameter int NumSrqs = 1,
    parameter int HandleW = 1,
    parameter int CqW     = 1,
    parameter int PageW   = 1,
    parameter int SizeW   = 1
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic             uar_valid_i,
    output logic             uar_ready_o,
    input  logic [PageW-1:0] uar_page_i,
    input  logic [      1:0] uar_word_i,
    input  logic [     31:0] uar_data_i,

    input  logic               setup_valid_i,
    output logic               setup_ready_o,
    input  logic [        1:0] setup_kind_i,
    input  logic [HandleW-1:0] setup_handle_i,
    input  logic               setup_present_i,
    input  logic [  PageW-1:0] setup_page_i,
    input  logic [  SizeW-1:0] setup_size_log2_i,
    input  logic               setup_no_index_i,

    output logic               work_valid_o,
    input  logic               work_ready_i,
    output logic [        1:0] work_kind_o,
    output logic [HandleW-1:0] work_handle_o,

    output logic             reject_valid_o,
    input  logic             reject_ready_i,
    output logic [PageW-1:0] reject_page_o,
    output logic [      1:0] reject_word_o,
    output logic [     31:0] reject_data_o,
    output logic [      1:0] reject_reason_o,

    output logic             control_valid_o,
    input  logic             control_ready_i,
    output logic [      2:0] control_action_o,
    output logic [  CqW-1:0] control_cq_o,
    output logic [SizeW-1:0] control_size_log2_o,
    output logic             control_no_index_o,

    output logic [2:0] commit_o,
    output logic       idle_o
);

  localparam int NumObjects = NumQps + NumCqs + NumSrqs;
  localparam int NumQueues = 2 * NumQps + NumSrqs;
  localparam int AddressW = $clog2(NumObjects);
  localparam int MarkW = HandleW + 1;

  typedef struct packed {
    logic             present;
    logic [PageW-1:0] page;
    logic [1:0]       pending;  // In the ready FIFO: {receive queue, send or shared queue}.
  } entry_t;

  typedef struct packed {
    logic [1:0]       kind;
    logic [2:0]       ring;
    logic [31:0]      data;       // A doorbell's word, or else the handle.
    logic [PageW-1:0] page;
    logic             present;
    logic [SizeW-1:0] size_log2;
    logic             no_index;
  } request_t;

  // QPs, then CQs, then SRQs. It is never reset: entries from a kind's mark upward are hidden.
  logic [PageW+2:0] objects[NumObjects];
  logic [MarkW-1:0] qp_mark_q, cq_mark_q, srq_mark_q;

  logic [2:0] step_d, step_q;
  request_t request_d, request_q;
  logic [AddressW-1:0] address_d, address_q;
  logic known_d, known_q;  // The entry is below the mark.
  logic stores_d, stores_q;  // A set-up or a fill, of a handle that the table can hold.
  entry_t entry_q, entry, entry_d;

  logic ready_push, ready_pop, ready_empty, unused_ready_full;
  logic [HandleW+1:0] ready_head;
  logic outputs_free, work_free, issuing, committing;

  assign work_free = !work_valid_o || work_ready_i;
  assign outputs_free = (!reject_valid_o || reject_ready_i) &&
      (!control_valid_o || control_ready_i);
  assign committing = step_q != pvrdma_slice_pkg::DoorbellNone && outputs_free;
  assign issuing = step_q == pvrdma_slice_pkg::DoorbellNone || outputs_free;

  // Issue

  function automatic logic [2:0] decode(input logic [1:0] word, input logic [7:0] flags);
    case ({word, flags})
      {pvrdma_slice_pkg::KindQp, 8'h40} : decode = pvrdma_slice_pkg::RingSend;
      {pvrdma_slice_pkg::KindQp, 8'h80} : decode = pvrdma_slice_pkg::RingReceive;
      {pvrdma_slice_pkg::KindCq, 8'h20} : decode = pvrdma_slice_pkg::RingArmSolicited;
      {pvrdma_slice_pkg::KindCq, 8'h40} : decode = pvrdma_slice_pkg::RingArm;
      {pvrdma_slice_pkg::KindCq, 8'h80} : decode = pvrdma_slice_pkg::RingPoll;
      {pvrdma_slice_pkg::KindSrq, 8'h40} : decode = pvrdma_slice_pkg::RingSharedReceive;
      default: decode = pvrdma_slice_pkg::RingMalformed;
    endcase
  endfunction

  logic dequeues, uar_turn, setup_turn;
  logic [MarkW-1:0] mark, limit;
  logic [AddressW-1:0] base;

  // A dequeue waits for the one before it, which is about to fill the work register. So it can go
  // first and still leave every other cycle to the inputs, which take turns.
  assign dequeues = !ready_empty && work_free && step_q != pvrdma_slice_pkg::DoorbellDequeue;
  assign ready_pop = issuing && dequeues;
  assign setup_ready_o = issuing && step_d == pvrdma_slice_pkg::DoorbellSetup;
  assign uar_ready_o = issuing && !dequeues && uar_turn;

  pvrdma_arbiter #(
      .Ports(2)
  ) arbiter (
      .clk_i,
      .rst_ni,
      .request_i({uar_valid_i, setup_valid_i}),
      .turn_o   ({uar_turn, setup_turn}),
      .grant_i  (issuing && !dequeues)
  );

  always_comb begin
    step_d = uar_valid_i ? pvrdma_slice_pkg::DoorbellUar : pvrdma_slice_pkg::DoorbellNone;
    request_d.kind = uar_word_i;
    request_d.ring = decode(uar_word_i, uar_data_i[31:24]);
    request_d.data = uar_data_i;
    request_d.page = uar_page_i;
    request_d.present = setup_present_i;
    request_d.size_log2 = setup_size_log2_i;
    request_d.no_index = setup_no_index_i;
    if (dequeues) begin
      step_d = pvrdma_slice_pkg::DoorbellDequeue;
      request_d.ring = {1'b0, ready_head[HandleW+:2]};
      request_d.kind = request_d.ring == pvrdma_slice_pkg::RingSharedReceive ?
          pvrdma_slice_pkg::KindSrq : pvrdma_slice_pkg::KindQp;
      request_d.data = 32'(ready_head[HandleW-1:0]);
    end else if (setup_valid_i && setup_turn) begin
      step_d = pvrdma_slice_pkg::DoorbellSetup;
      request_d.kind = setup_kind_i;
      request_d.data = 32'(setup_handle_i);
      request_d.page = setup_page_i;
    end

    case (request_d.kind)
      pvrdma_slice_pkg::KindQp: {mark, limit, base} = {qp_mark_q, MarkW'(NumQps), AddressW'(0)};
      pvrdma_slice_pkg::KindCq:
      {mark, limit, base} = {cq_mark_q, MarkW'(NumCqs), AddressW'(NumQps)};
      pvrdma_slice_pkg::KindSrq:
      {mark, limit, base} = {srq_mark_q, MarkW'(NumSrqs), AddressW'(NumQps + NumCqs)};
      default: {mark, limit, base} = '0;
    endcase

    known_d  = request_d.data[23:0] < 24'(mark);
    stores_d = step_d == pvrdma_slice_pkg::DoorbellSetup && MarkW'(setup_handle_i) < limit;
    if (stores_d && MarkW'(setup_handle_i) > mark) begin
      step_d = pvrdma_slice_pkg::DoorbellFill;
      request_d.data = 32'(mark);
      request_d.present = 1'b0;
    end
    address_d = base + AddressW'(request_d.data[HandleW-1:0]);
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      step_q     <= pvrdma_slice_pkg::DoorbellNone;
      qp_mark_q  <= '0;
      cq_mark_q  <= '0;
      srq_mark_q <= '0;
    end else if (issuing) begin
      step_q <= step_d;
      if (stores_d && !known_d) begin
        if (request_d.kind == pvrdma_slice_pkg::KindQp) qp_mark_q <= mark + 1'b1;
        if (request_d.kind == pvrdma_slice_pkg::KindCq) cq_mark_q <= mark + 1'b1;
        if (request_d.kind == pvrdma_slice_pkg::KindSrq) srq_mark_q <= mark + 1'b1;
      end
    end
  end

  logic loads, writes;
  assign loads = issuing && step_d != pvrdma_slice_pkg::DoorbellNone;

  always_ff @(posedge clk_i) begin
    if (writes) objects[address_q] <= entry_d;
    if (loads) begin
      // The step ahead may be writing the entry that this one reads.
      entry_q   <= writes && address_q == address_d ? entry_d : objects[address_d];
      request_q <= request_d;
      address_q <= address_d;
      known_q   <= known_d;
      stores_q  <= stores_d;
    end
  end

  // Commit

  logic checked, rejects, rings, arms, newly_pending, bypasses, dequeued, gives_work, controls;
  logic [1:0] queue_bit, reason;
  logic [2:0] action;

  assign entry = known_q ? entry_q : '0;
  assign queue_bit = request_q.ring == pvrdma_slice_pkg::RingReceive ? 2'b10 : 2'b01;

  assign checked = step_q == pvrdma_slice_pkg::DoorbellUar &&
      request_q.ring != pvrdma_slice_pkg::RingPoll;
  assign rejects = checked && (request_q.ring == pvrdma_slice_pkg::RingMalformed ||
      !entry.present || entry.page != request_q.page);
  assign reason = request_q.ring == pvrdma_slice_pkg::RingMalformed ?
      pvrdma_slice_pkg::RejectMalformed :
      entry.present ? pvrdma_slice_pkg::RejectWrongOwner : pvrdma_slice_pkg::RejectUnknownHandle;
  assign arms = checked && !rejects && request_q.kind == pvrdma_slice_pkg::KindCq;
  assign rings = checked && !rejects && request_q.kind != pvrdma_slice_pkg::KindCq;

  // With nothing ahead of it, work goes straight to the scheduler and is never pending.
  assign bypasses = rings && ready_empty && work_free;
  assign newly_pending = rings && !bypasses && (entry.pending & queue_bit) == '0;
  assign dequeued = step_q == pvrdma_slice_pkg::DoorbellDequeue;
  assign gives_work = bypasses || (dequeued && entry.present);
  assign ready_push = committing && newly_pending;
  // Even an entry that has not changed is written: the owner's check is too late for an enable.
  assign writes = committing && (stores_q || known_q);

  always_comb begin
    entry_d = entry;
    if (stores_q) begin
      // The pending bits outlive the object, since its place in the FIFO does.
      entry_d.present = request_q.present;
      entry_d.page = request_q.page;
    end else if (newly_pending || dequeued) begin
      entry_d.pending = entry.pending ^ queue_bit;
    end
  end

  always_comb begin
    controls = arms || step_q == pvrdma_slice_pkg::DoorbellSetup;
    action   = pvrdma_slice_pkg::ControlAcknowledge;
    if (arms) begin
      action = request_q.ring == pvrdma_slice_pkg::RingArm ?
          pvrdma_slice_pkg::ControlArm : pvrdma_slice_pkg::ControlArmSolicited;
    end else if (stores_q && request_q.kind == pvrdma_slice_pkg::KindCq) begin
      controls = 1'b1;
      if (step_q == pvrdma_slice_pkg::DoorbellFill) action = pvrdma_slice_pkg::ControlFill;
      else if (request_q.present) action = pvrdma_slice_pkg::ControlCreate;
      else action = pvrdma_slice_pkg::ControlRemove;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      work_valid_o    <= 1'b0;
      reject_valid_o  <= 1'b0;
      control_valid_o <= 1'b0;
    end else begin
      work_valid_o    <= (committing && gives_work) || !work_free;
      reject_valid_o  <= (committing && rejects) || (reject_valid_o && !reject_ready_i);
      control_valid_o <= (committing && controls) || (control_valid_o && !control_ready_i);
    end
  end

  always_ff @(posedge clk_i) begin
    if (committing && gives_work) begin
      work_kind_o   <= request_q.ring[1:0];
      work_handle_o <= request_q.data[HandleW-1:0];
    end
    if (committing) begin
      reject_page_o       <= request_q.page;
      reject_word_o       <= request_q.kind;
      reject_data_o       <= request_q.data;
      reject_reason_o     <= reason;
      control_action_o    <= action;
      control_cq_o        <= request_q.data[CqW-1:0];
      control_size_log2_o <= request_q.size_log2;
      control_no_index_o  <= request_q.no_index;
    end
  end

  assign commit_o = !committing ? pvrdma_slice_pkg::DoorbellNone :
      bypasses ? pvrdma_slice_pkg::DoorbellUarDequeue : step_q;
  assign idle_o = !loads && !committing && !(work_valid_o && work_ready_i) &&
      !(reject_valid_o && reject_ready_i) && !(control_valid_o && control_ready_i);

`ifdef FORMAL
  logic [NumQueues*(HandleW+2)-1:0] f_slots;
  logic [NumQueues-1:0] f_used;
`endif

  // A queue is in it at most once, so it cannot overflow.
  pvrdma_fifo #(
      .Width(HandleW + 2),
      .Depth(NumQueues)
  ) ready_fifo (
      .clk_i,
      .rst_ni,
      .push_i(ready_push),
      .data_i({request_q.ring[1:0], request_q.data[HandleW-1:0]}),
      .pop_i(ready_pop),
      .head_o(ready_head),
`ifdef FORMAL
      .f_slots_o(f_slots),
      .f_used_o(f_used),
`endif
      .empty_o(ready_empty),
      .full_o(unused_ready_full)
  );

`ifndef SYNTHESIS
  // verilator coverage_off
  always @(posedge clk_i) begin
    if (rst_ni) begin
      if (step_q != pvrdma_slice_pkg::DoorbellNone && known_q) begin
        staged_entry_is_current : assert (entry_q == objects[address_q]);
      end
      if (dequeued) begin
        dequeued_queue_was_pending : assert ((entry.pending & queue_bit) != '0);
        dequeue_finds_work_free : assert (!work_valid_o);
      end
    end
  end
  // verilator coverage_on
`endif

`ifdef FORMAL
  `include "formal/doorbell_properties.svh"
`endif

endmodule
