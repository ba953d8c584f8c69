// Included in pvrdma_arbiter, and proved inside each unit that has one.
`include "formal/prelude.svh"

logic [Ports-1:0] f_passed_too_often, f_closing_in;

for (genvar port = 0; port < Ports; port++) begin : f_each_port
  // Grants to others while this port has kept requesting.
  logic [7:0] passed;
  always_ff @(posedge clk_i) begin
    if (!rst_ni || !request_i[port] || (grant_i && turn_o[port])) passed <= '0;
    else if (grant_i) passed <= passed + 1'b1;
  end
  assign f_passed_too_often[port] = passed >= Ports;
  assign f_closing_in[port] = passed + $countones(gen_port[port].ahead) < Ports;
end

always_comb
  if (f_started) begin
    assert (!next_q[0] && ((next_q << 1) & ~next_q) == Ports'(0));
    waiting_request_moves_up : assert (f_closing_in == {Ports{1'b1}});
    no_request_starves : assert (f_passed_too_often == '0);
  end
