// The slice's reference model, in libpvrdma_dpi. pvrdma_slice_scoreboard shows how to call it.
package pvrdma_reference_pkg;

  // Also each stream's bit in `valid` and `ready`.
  typedef enum int unsigned {
    Uar, Setup, Completion, Reply, Work, Reject, Cqe, Index, Read, Notify, Fault, Done
  } stream_e;

  // Null if max_cq_log2 is above 30.
  import "DPI-C" function chandle pvrdma_reference_new(
    int unsigned qps, int unsigned cqs, int unsigned srqs, int unsigned pages,
    int unsigned max_cq_log2, int unsigned timers, bit has_commit_ports);
  import "DPI-C" function void pvrdma_reference_delete(chandle model);
  // For an edge at which rst_ni is low.
  import "DPI-C" function void pvrdma_reference_reset(chandle model);

  // For any other edge: first the fields of each valid stream, in the order of their ports.
  import "DPI-C" function void pvrdma_reference_beat(
    chandle model, int unsigned stream, int unsigned f0 = 0, int unsigned f1 = 0,
    int unsigned f2 = 0, int unsigned f3 = 0, int unsigned f4 = 0, int unsigned f5 = 0);
  // Then the rest. It returns the first mismatch, once, and otherwise an empty string.
  import "DPI-C" function string pvrdma_reference_edge(
    chandle model, int unsigned now, int unsigned moderation_count,
    int unsigned moderation_cycles, int unsigned valid, int unsigned ready,
    int unsigned doorbell_commit, int unsigned cq_commit);

  // The outputs that the steps committed at that edge must give, from index 0 until it returns 0.
  import "DPI-C" function bit pvrdma_reference_predicted(
    chandle model, int unsigned index, output int unsigned stream, output int unsigned f0,
    output int unsigned f1, output int unsigned f2, output int unsigned f3,
    output int unsigned f4);
  // No step, output or timer is outstanding.
  import "DPI-C" function bit pvrdma_reference_drained(chandle model);

endpackage
