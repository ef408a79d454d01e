// Sends the two shares of a bit down one wire, with a zero between them.
//
// Claim:      first-order probing security with glitches and transitions.
// Assumes:    a_sh_i is zero except while load_i is high.
// Randomness: none.
// Latency:    share 0 after one cycle, share 1 after three.
module share_shifter (
  input  wire       clk_i,
  input  wire       load_i,
  input  wire [1:0] a_sh_i,
  output wire       serial_o
);
  reg [2:0] shift_q;

  always @(posedge clk_i) shift_q <= load_i ? {a_sh_i[1], 1'b0, a_sh_i[0]} : shift_q >> 1;

  assign serial_o = shift_q[0];
endmodule
