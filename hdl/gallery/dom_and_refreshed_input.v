// A DOM AND of a value with itself, made sound by refreshing one operand: z = a & a.
//
// Claim:      first-order probing security with glitches and transitions.
// Randomness: two fresh bits per cycle.
// Latency:    two cycles.
module dom_and_refreshed_input (
  input  wire       clk_i,
  input  wire [1:0] a_sh_i,
  input  wire [1:0] rnd_i,
  output wire [1:0] z_sh_o
);
  reg [1:0] a_q, copy_q;

  always @(posedge clk_i) begin
    a_q    <= a_sh_i;
    copy_q <= a_sh_i ^ {2{rnd_i[1]}};
  end

  dom_and u_and (.clk_i(clk_i), .a_sh_i(a_q), .b_sh_i(copy_q), .rnd_i(rnd_i[0]), .z_sh_o(z_sh_o));
endmodule
