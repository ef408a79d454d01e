// Sum of two DOM products: z = a & b ^ c & d.
//
// Claim:      first-order probing security with glitches and transitions.
// Randomness: two fresh bits per cycle, one for each product.
// Latency:    two cycles.
module dom_and_fresh_masks (
  input  wire       clk_i,
  input  wire [1:0] a_sh_i,
  input  wire [1:0] b_sh_i,
  input  wire [1:0] c_sh_i,
  input  wire [1:0] d_sh_i,
  input  wire [1:0] rnd_i,
  output wire [1:0] z_sh_o
);
  wire [1:0] ab_sh, cd_sh;
  reg  [1:0] z_q;

  dom_and u_ab (.clk_i(clk_i), .a_sh_i(a_sh_i), .b_sh_i(b_sh_i), .rnd_i(rnd_i[0]), .z_sh_o(ab_sh));
  dom_and u_cd (.clk_i(clk_i), .a_sh_i(c_sh_i), .b_sh_i(d_sh_i), .rnd_i(rnd_i[1]), .z_sh_o(cd_sh));

  always @(posedge clk_i) z_q <= ab_sh ^ cd_sh;

  assign z_sh_o = z_q;
endmodule
