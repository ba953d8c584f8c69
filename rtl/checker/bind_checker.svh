// Compile this, with its folder as a library (-y), to have every pvrdma_slice checked.
`ifndef PVRDMA_BIND_CHECKER
`define PVRDMA_BIND_CHECKER
bind pvrdma_slice pvrdma_slice_checker #(
    .HandleW  ($bits(setup_handle_i)),
    .CqW      ($bits(completion_cq_i)),
    .PageW    ($bits(uar_page_i)),
    .SizeW    ($bits(setup_size_log2_i)),
    .MaxCqLog2($bits(cqe_slot_o))
) pvrdma_port_checker (.*);
`endif
