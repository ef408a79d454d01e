// Three-share threshold implementation of G = 04152FB68C9DE37A, half of PRESENT's S-box.
// Kutzner, Nguyen, Poschmann and Wang, On 3-share Threshold Implementations for 4-bit S-boxes.
//
// Claim:      correct, non-complete and uniform.
// Randomness: none.
// Latency:    combinational.
// Layout:     share i occupies [4*i +: 4].
module quadratic_layer (
  input  wire [11:0] x_sh_i,
  output wire [11:0] y_sh_o
);
  wire [2:0] x0 = {x_sh_i[8], x_sh_i[4], x_sh_i[0]};
  wire [2:0] x1 = {x_sh_i[9], x_sh_i[5], x_sh_i[1]};
  wire [2:0] x2 = {x_sh_i[10], x_sh_i[6], x_sh_i[2]};
  wire [2:0] x3 = {x_sh_i[11], x_sh_i[7], x_sh_i[3]};
  wire [2:0] t3, t2, t0;

  ti_product u_t3 (.a_sh_i(x2), .b_sh_i(x1 ^ x0), .z_sh_o(t3));
  ti_product u_t2 (.a_sh_i(x3), .b_sh_i(x2), .z_sh_o(t2));
  ti_product u_t0 (.a_sh_i(x2), .b_sh_i(x0), .z_sh_o(t0));

  assign {y_sh_o[11], y_sh_o[7], y_sh_o[3]} = x3 ^ t3;
  assign {y_sh_o[10], y_sh_o[6], y_sh_o[2]} = x0 ^ t2;
  assign {y_sh_o[9], y_sh_o[5], y_sh_o[1]}  = x2;
  assign {y_sh_o[8], y_sh_o[4], y_sh_o[0]}  = x1 ^ t0;
endmodule
