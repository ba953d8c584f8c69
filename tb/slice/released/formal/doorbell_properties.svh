// Included in pvrdma_doorbell_unit. Nothing is assumed of the inputs. Named assertions are the
// claims; the others are the invariants that make them inductive.
`include "formal/prelude.svh"

localparam int FQueueW = HandleW + 2;

logic f_staged, f_fresh;
logic [23:0] f_handle, f_mark, f_base;
logic [NumQueues-1:0] f_legal_slot, f_lost, f_coalesced;
logic [NumQueues*NumQueues-1:0] f_slot_holds;
logic [NumObjects*(PageW+3)-1:0] f_objects;

assign f_staged = step_q != pvrdma_slice_pkg::DoorbellNone;
assign f_fresh = f_staged && stores_q && !known_q;  // Below the mark, but not yet written.
assign f_handle = request_q.data[23:0];
assign f_mark = request_q.kind == 0 ? qp_mark_q : request_q.kind == 1 ? cq_mark_q :
    request_q.kind == 2 ? srq_mark_q : 0;
assign f_base = request_q.kind == 0 ? 0 : request_q.kind == 1 ? NumQps : NumQps + NumCqs;

always_comb
  if (f_started) begin
    assert (qp_mark_q <= NumQps && cq_mark_q <= NumCqs && srq_mark_q <= NumSrqs);
    assert (step_q <= pvrdma_slice_pkg::DoorbellFill);
    assert ((f_used & ~f_legal_slot) == '0);
    if (f_staged) begin
      assert (f_fresh ? f_handle + 1 == f_mark : known_q == (f_handle < f_mark));
      if (known_q || stores_q) assert (address_q == f_base + f_handle);
      if (known_q) table_read_is_current : assert (entry_q == objects[address_q]);
      if (stores_q) begin
        assert (step_q == pvrdma_slice_pkg::DoorbellSetup ||
                step_q == pvrdma_slice_pkg::DoorbellFill);
      end
    end
    if (step_q == pvrdma_slice_pkg::DoorbellUar) begin
      assert (request_q.ring == decode(request_q.kind, request_q.data[31:24]));
    end
    if (dequeued) begin
      assert (known_q && !work_valid_o && request_q.ring <= 2);
      assert (request_q.kind == (request_q.ring == 2 ? 2 : 0));
    end
  end

for (genvar i = 0; i < NumObjects; i++) begin : f_each_object
  assign f_objects[i*(PageW+3)+:PageW+3] = objects[i];
end

for (genvar s = 0; s < NumQueues; s++) begin : f_each_slot
  logic [NumQueues-1:0] holds;
  for (genvar q = 0; q < NumQueues; q++) begin : f_each_queue
    assign holds[q] = f_slot_holds[q*NumQueues+s];
  end
  assign f_legal_slot[s] = |holds;
end

// Send queues, then receive queues, then shared ones.
for (genvar q = 0; q < NumQueues; q++) begin : f_queue
  localparam int Kind = q < 2 * NumQps ? q / NumQps : 2;
  localparam int Handle = q - Kind * NumQps;
  localparam int Address = Kind == 2 ? NumQps + NumCqs + Handle : Handle;
  localparam logic [1:0] Word = Kind == 2 ? 2 : 0;
  localparam logic [31:0] Data = (Kind == 1 ? 32'h8000_0000 : 32'h4000_0000) | Handle;

  logic live, present, pending, staged, offered, rung, removed, owed;
  logic [PageW+2:0] object;
  logic [NumQueues:0] places;

  assign object = objects[Address];
  assign live = Handle < (Kind == 2 ? srq_mark_q : qp_mark_q) && !(f_fresh && address_q == Address);
  assign present = live && object[PageW+2];
  assign pending = live && object[Kind==1?1 : 0];
  assign staged = dequeued && request_q.ring == Kind && f_handle == Handle;
  assign offered = work_valid_o && work_kind_o == Kind && work_handle_o == Handle;
  for (genvar s = 0; s < NumQueues; s++) begin : f_each_slot
    assign f_slot_holds[q*NumQueues+s] =
        f_slots[s*FQueueW+:FQueueW] == {2'(Kind), HandleW'(Handle)};
  end
  assign places = {staged, f_used & f_slot_holds[q*NumQueues+:NumQueues]};

  // From its owner's doorbell until the scheduler takes the work, or the object is removed.
  assign rung = committing && step_q == pvrdma_slice_pkg::DoorbellUar && request_q.kind == Word &&
      request_q.data == Data && present && object[2+:PageW] == request_q.page;
  assign removed = committing && stores_q && address_q == Address && !request_q.present;
  always_ff @(posedge clk_i) begin
    owed <= rst_ni && (rung || (owed && !removed && !(offered && work_ready_i)));
  end

  always_comb
    if (f_started) begin
      assert (pending == (places != '0) && (places & (places - 1'b1)) == '0);
    end
  assign f_lost[q] = owed && !offered && !(pending && present);
  assign f_coalesced[q] = rung && pending;
end

logic [1:0] f_starved;
always_ff @(posedge clk_i) begin
  f_starved <= rst_ni && !ready_empty && !ready_pop && work_ready_i && outputs_free ?
      f_starved + 1'b1 : '0;
end

`define DOORBELL_STATE { \
    f_objects, f_slots, f_used, ready_head, qp_mark_q, cq_mark_q, srq_mark_q, step_q, request_q, \
    address_q, known_q, stores_q, entry_q, work_valid_o, reject_valid_o, control_valid_o}

always_ff @(posedge clk_i) begin
  if (f_started) begin
    no_doorbell_is_lost : assert (f_lost == '0);
    ready_queue_moves : assert (f_starved == '0 || (f_starved == 1 && !dequeued));
    doorbell_coalesces : cover (f_coalesced != '0);
    doorbell_waits_then_leaves : cover (committing && dequeued && gives_work);
    doorbell_removed_while_waiting : cover (committing && dequeued && !gives_work);
  end
  if (f_ran) begin
    if ($past(uar_valid_i && uar_ready_o)) begin
      accepted_doorbell_is_staged :
      assert (step_q == pvrdma_slice_pkg::DoorbellUar &&
              {request_q.page, request_q.kind, request_q.data} ==
              $past({uar_page_i, uar_word_i, uar_data_i}));
    end
    if ($past(f_staged && !committing)) staged_step_waits : assert ($stable({step_q, request_q}));
    if ($past(work_valid_o && !work_ready_i)) begin
      work_holds : assert ($stable({work_valid_o, work_kind_o, work_handle_o}));
    end
    if ($past(reject_valid_o && !reject_ready_i)) begin
      reject_holds :
      assert ($stable(
          {reject_valid_o, reject_page_o, reject_word_o, reject_data_o, reject_reason_o}
      ));
    end
    if ($past(control_valid_o && !control_ready_i)) begin
      control_holds :
      assert ($stable(
          {control_valid_o, control_action_o, control_cq_o, control_size_log2_o, control_no_index_o}
      ));
    end
    if ($past(idle_o)) doorbell_idle_changes_nothing : assert ($stable(`DOORBELL_STATE));
  end
end
