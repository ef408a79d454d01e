// Three-share threshold AND without refreshing: z = a & b.
//
// Claim:      correct and non-complete: share i reads shares i and i + 1 only. Not uniform.
// Randomness: none.
// Latency:    combinational.
module ti_product (
  input  wire [2:0] a_sh_i,
  input  wire [2:0] b_sh_i,
  output wire [2:0] z_sh_o
);
  assign z_sh_o[0] = a_sh_i[0] & (b_sh_i[0] ^ b_sh_i[1]) ^ a_sh_i[1] & b_sh_i[0];
  assign z_sh_o[1] = a_sh_i[1] & (b_sh_i[1] ^ b_sh_i[2]) ^ a_sh_i[2] & b_sh_i[1];
  assign z_sh_o[2] = a_sh_i[2] & (b_sh_i[2] ^ b_sh_i[0]) ^ a_sh_i[0] & b_sh_i[2];
endmodule
