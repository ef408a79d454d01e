// BROKEN: ti_and_chain with no register between its two ANDs.
//
// Flaw: each AND is non-complete alone, but the second one's logic reads all shares of a and b
//       through the first.
module ti_and_chain_no_register (
  input  wire       clk_i,
  input  wire [2:0] a_sh_i,
  input  wire [2:0] b_sh_i,
  input  wire [2:0] c_sh_i,
  input  wire [3:0] rnd_i,
  output wire [2:0] z_sh_o
);
  wire [2:0] ab_sh, abc_sh;
  wire [2:0] refreshed_sh = ab_sh ^ {^rnd_i[1:0], rnd_i[1:0]};
  reg  [2:0] abc_q;

  ti_product u_ab (.a_sh_i(a_sh_i), .b_sh_i(b_sh_i), .z_sh_o(ab_sh));
  ti_product u_abc (.a_sh_i(refreshed_sh), .b_sh_i(c_sh_i), .z_sh_o(abc_sh));

  always @(posedge clk_i) abc_q <= abc_sh ^ {^rnd_i[3:2], rnd_i[3:2]};

  assign z_sh_o = abc_q;
endmodule
