// BROKEN: dom_and_fresh_masks with one mask for both products.
//
// Flaw: each product is sound alone, but the mask cancels in their sum.
module dom_and_reused_mask (
  input  wire       clk_i,
  input  wire [1:0] a_sh_i,
  input  wire [1:0] b_sh_i,
  input  wire [1:0] c_sh_i,
  input  wire [1:0] d_sh_i,
  input  wire       rnd_i,
  output wire [1:0] z_sh_o
);
  wire [1:0] ab_sh, cd_sh;
  reg  [1:0] z_q;

  dom_and u_ab (.clk_i(clk_i), .a_sh_i(a_sh_i), .b_sh_i(b_sh_i), .rnd_i(rnd_i), .z_sh_o(ab_sh));
  dom_and u_cd (.clk_i(clk_i), .a_sh_i(c_sh_i), .b_sh_i(d_sh_i), .rnd_i(rnd_i), .z_sh_o(cd_sh));

  always @(posedge clk_i) z_q <= ab_sh ^ cd_sh;  // flaw

  assign z_sh_o = z_q;
endmodule
