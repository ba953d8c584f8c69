// Included by every set of properties. A proof starts in reset.
logic f_started = 1'b0;
logic f_ran = 1'b0;  // The last edge was an ordinary one, so $past means something.

always_ff @(posedge clk_i) begin
  f_started <= 1'b1;
  f_ran <= f_started && rst_ni;
end

always_comb if (!f_started) assume (!rst_ni);
