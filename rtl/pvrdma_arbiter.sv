// A round-robin arbiter. A request that stays up waits for at most Ports - 1 grants to others.
module pvrdma_arbiter #(
    parameter int Ports = 2
) (
    input  logic             clk_i,
    input  logic             rst_ni,
    input  logic [Ports-1:0] request_i,
    // No port that is ahead of this one requests. It does not depend on the port's own request.
    output logic [Ports-1:0] turn_o,
    // The request whose turn it is, if any, is granted at this edge.
    input  logic             grant_i
);

  // The ports above the one that was granted last. They go first, lowest first, and then the rest.
  logic [Ports-1:0] next_d, next_q, winner;

  for (genvar port = 0; port < Ports; port++) begin : gen_port
    localparam logic [Ports-1:0] Below = Ports'((1 << port) - 1);
    logic [Ports-1:0] ahead;
    assign ahead = next_q[port] ? next_q & Below : next_q | Below;
    assign turn_o[port] = (request_i & ahead) == '0;
    assign next_d[port] = (winner & Below) != '0;
  end

  assign winner = request_i & turn_o;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) next_q <= '0;
    else if (grant_i && request_i != '0) next_q <= next_d;
  end

`ifndef SYNTHESIS
  // verilator coverage_off
  always @(posedge clk_i) begin
    if (rst_ni) begin
      at_most_one_winner : assert ((winner & (winner - 1'b1)) == '0);
      some_request_wins : assert (request_i == '0 || winner != '0);
    end
  end
`ifndef FORMAL
  // The proof bounds each wait. A simulation can afford to follow the order itself.
  int last_granted;
  always @(posedge clk_i) begin
    automatic int first = last_granted;
    if (!rst_ni) begin
      last_granted <= Ports - 1;
    end else if (grant_i && request_i != '0) begin
      for (int after = Ports; after > 0; after--) begin
        if (request_i[(last_granted+after)%Ports]) first = (last_granted + after) % Ports;
      end
      grants_go_round : assert (winner == Ports'(1) << first);
      last_granted <= first;
    end
  end
`endif
  // verilator coverage_on
`endif

`ifdef FORMAL
  `include "formal/arbiter_properties.svh"
`endif

endmodule
