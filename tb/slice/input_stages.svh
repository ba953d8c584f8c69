// Included in a copy of pvrdma_slice, whose units are then connected to the *_staged signals.

logic uar_valid_staged, uar_ready_staged;
logic [PageW-1:0] uar_page_staged, setup_page_staged;
logic [1:0] uar_word_staged, setup_kind_staged;
logic [31:0] uar_data_staged, reply_consumer_staged;
logic setup_valid_staged, setup_ready_staged, setup_present_staged, setup_no_index_staged;
logic [HandleW-1:0] setup_handle_staged;
logic [SizeW-1:0] setup_size_log2_staged;
logic completion_valid_staged, completion_ready_staged, completion_solicited_staged;
logic [CqW-1:0] completion_cq_staged, reply_cq_staged;
logic [23:0] completion_tag_staged;
logic reply_valid_staged, reply_ready_staged;
logic [7:0] reply_token_staged;

`define STAGE(NAME, DATA, STAGED) \
  assign NAME``_ready_o = !NAME``_valid_staged || NAME``_ready_staged; \
  always_ff @(posedge clk_i) begin \
    NAME``_valid_staged <= rst_ni && (NAME``_valid_i || !NAME``_ready_o); \
    if (NAME``_ready_o) STAGED <= DATA; \
  end

`STAGE(uar, {uar_page_i, uar_word_i, uar_data_i},
       {uar_page_staged, uar_word_staged, uar_data_staged})
`STAGE(setup,
       {setup_kind_i, setup_handle_i, setup_present_i, setup_page_i, setup_size_log2_i,
        setup_no_index_i},
       {setup_kind_staged, setup_handle_staged, setup_present_staged, setup_page_staged,
        setup_size_log2_staged, setup_no_index_staged})
`STAGE(completion, {completion_cq_i, completion_tag_i, completion_solicited_i},
       {completion_cq_staged, completion_tag_staged, completion_solicited_staged})
`STAGE(reply, {reply_cq_i, reply_token_i, reply_consumer_i},
       {reply_cq_staged, reply_token_staged, reply_consumer_staged})

logic stages_idle;
assign stages_idle = !(uar_valid_i && uar_ready_o) && !(setup_valid_i && setup_ready_o) &&
    !(completion_valid_i && completion_ready_o) && !(reply_valid_i && reply_ready_o);
