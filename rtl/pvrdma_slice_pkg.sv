// Encodings that the slice's ports and units share.
package pvrdma_slice_pkg;

  // How many cycles longer than the doorbell unit the CQ unit takes. Only the harness reads it.
  // verilator lint_off UNUSED
  localparam int CqExtraCycles  /* verilator public */ = 1;
  // verilator lint_on UNUSED

  // Also the word of the UAR page that holds the object's doorbell.
  typedef enum logic [1:0] {
    KindQp,
    KindCq,
    KindSrq
  } kind_e;

  // What a doorbell asks for. The first three are the values of work_kind_o.
  typedef enum logic [2:0] {
    RingSend,
    RingReceive,
    RingSharedReceive,
    RingArm,
    RingArmSolicited,
    RingPoll,
    RingMalformed
  } ring_e;

  typedef enum logic [1:0] {
    RejectUnknownHandle,
    RejectWrongOwner,
    RejectMalformed
  } reject_e;

  // From the doorbell unit to the CQ unit.
  typedef enum logic [2:0] {
    ControlAcknowledge,
    ControlCreate,
    ControlRemove,
    ControlArm,
    ControlArmSolicited,
    ControlFill
  } control_e;

  // A fill clears the table entry of a handle that set-up skipped.
  typedef enum logic [2:0] {
    DoorbellNone,
    DoorbellUar,
    DoorbellSetup,
    DoorbellDequeue,
    DoorbellFill,
    DoorbellUarDequeue
  } doorbell_step_e;

  typedef enum logic [2:0] {
    CqNone,
    CqControl,
    CqCompletion,
    CqReply,
    CqTimer,
    CqFill
  } cq_step_e;

  typedef enum logic [1:0] {
    ArmNone,
    ArmSolicited,
    ArmAny
  } arm_e;

  // The low bits of a read's token. The rest is the CQ's generation.
  typedef enum logic [1:0] {
    ReadRefresh,
    ReadArm,
    ReadFull
  } read_e;

endpackage
