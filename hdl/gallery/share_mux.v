// Puts either share of a bit on a bus. Each is gated and registered before they meet.
//
// Claim:      first-order probing security with glitches and transitions.
// Assumes:    select_i is idle for a cycle between the two shares.
// Randomness: none.
// Latency:    one cycle.
module share_mux (
  input  wire       clk_i,
  input  wire [1:0] select_i,  // one-hot, or zero when idle
  input  wire [1:0] a_sh_i,
  output wire       bus_o
);
  reg [1:0] gated_q;

  always @(posedge clk_i) gated_q <= a_sh_i & select_i;

  assign bus_o = |gated_q;
endmodule
