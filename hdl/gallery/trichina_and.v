// BROKEN: Trichina's masked AND gate, z = a & b.
//
// Flaw: every settled value is masked, since the chain starts from r. But the chain reads both
//       shares of a and of b, and its glitches depend on them.
module trichina_and (
  input  wire       clk_i,
  input  wire [1:0] a_sh_i,
  input  wire [1:0] b_sh_i,
  input  wire       rnd_i,
  output wire [1:0] z_sh_o
);
  wire s1 = rnd_i ^ (a_sh_i[0] & b_sh_i[0]);
  wire s2 = s1 ^ (a_sh_i[0] & b_sh_i[1]);  // flaw
  wire s3 = s2 ^ (a_sh_i[1] & b_sh_i[0]);
  wire s4 = s3 ^ (a_sh_i[1] & b_sh_i[1]);
  reg [1:0] z_q;

  always @(posedge clk_i) z_q <= {s4, rnd_i};

  assign z_sh_o = z_q;
endmodule
