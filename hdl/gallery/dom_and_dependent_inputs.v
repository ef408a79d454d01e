// BROKEN: dom_and_refreshed_input without the refresh.
//
// Flaw: both operands are one sharing, so a cross product reads both of its shares.
module dom_and_dependent_inputs (
  input  wire       clk_i,
  input  wire [1:0] a_sh_i,
  input  wire       rnd_i,
  output wire [1:0] z_sh_o
);
  reg [1:0] a_q;

  always @(posedge clk_i) a_q <= a_sh_i;

  dom_and u_and (.clk_i(clk_i), .a_sh_i(a_q), .b_sh_i(a_q), .rnd_i(rnd_i), .z_sh_o(z_sh_o));
endmodule
