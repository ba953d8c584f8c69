// The rules of one valid/ready stream.
// verilator coverage_off
// verilator tracing_off
module pvrdma_stream_checker #(
    parameter int Width = 1
) (
    input logic             clk_i,
    input logic             rst_ni,
    input logic             valid_i,
    input logic             ready_i,
    input logic [Width-1:0] fields_i
);

  logic stalled_q;
  logic [Width-1:0] fields_q;

  always @(posedge clk_i) begin
    if (rst_ni) begin
      assert (!$isunknown(valid_i) && (!valid_i || !$isunknown(ready_i)))
      else $fatal(1, "%m: valid or ready is unknown");
      assert (!valid_i || !$isunknown(fields_i))
      else $fatal(1, "%m: a field is unknown while valid");
    end
    if (stalled_q && rst_ni) begin
      assert (valid_i)
      else $fatal(1, "%m: valid fell while stalled");
      assert (!valid_i || fields_i == fields_q)
      else $fatal(1, "%m: a field changed while stalled");
    end
    stalled_q <= rst_ni && valid_i && !ready_i;
    if (valid_i && !ready_i) fields_q <= fields_i;
  end

endmodule
// verilator tracing_on
// verilator coverage_on
