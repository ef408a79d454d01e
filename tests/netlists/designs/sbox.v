// Keccak's 3-bit chi in two shares, by domain-oriented masking.
// Refresh = 0 takes a share in place of the fresh masks, which makes it leak.
module sbox_share (
  input  wire       clk,
  input  wire [2:0] own, other, mask,
  output wire [2:0] y
);
  wire [2:0] next = {own[0], own[2:1]};
  reg  [2:0] inner_q, cross_q;
  always @(posedge clk) begin
    inner_q <= own ^ (~next & {own[1:0], own[2]});
    cross_q <= (next & {other[1:0], other[2]}) ^ mask;
  end
  assign y = inner_q ^ cross_q;
endmodule

module sbox #(parameter Refresh = 1) (
  input  wire       clk,
  input  wire [5:0] x,
  input  wire [2:0] r,
  output wire [5:0] y
);
  wire [2:0] mask = Refresh ? r : {x[0], x[2:1]};
  sbox_share u0 (.clk(clk), .own(x[2:0]), .other(x[5:3]), .mask(mask), .y(y[2:0]));
  sbox_share u1 (.clk(clk), .own(x[5:3]), .other(x[2:0]), .mask(mask), .y(y[5:3]));
endmodule
