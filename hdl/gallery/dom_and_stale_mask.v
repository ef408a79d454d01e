// BROKEN: dom_and behind a mask register that is loaded once and then held.
//
// Flaw: when the operands arrive, the cross product's register goes from r to a0 & b1 ^ r. The
//       mask drops out of that transition, which meets a0 & b0 in the compression.
module dom_and_stale_mask (
  input  wire       clk_i,
  input  wire       reseed_i,
  input  wire [1:0] a_sh_i,
  input  wire [1:0] b_sh_i,
  input  wire       rnd_i,
  output wire [1:0] z_sh_o
);
  reg mask_q;

  always @(posedge clk_i) if (reseed_i) mask_q <= rnd_i;

  dom_and u_and (.clk_i(clk_i), .a_sh_i(a_sh_i), .b_sh_i(b_sh_i), .rnd_i(mask_q), .z_sh_o(z_sh_o));
endmodule
