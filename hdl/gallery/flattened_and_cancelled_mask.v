// BROKEN: flattened_and with one mask, added and removed in the same logic.
//
// Flaw: once the modules are flattened, synthesis sees r ^ r and deletes the mask. No cell of
//       the netlist reads rnd_i.
module flattened_and_cancelled_mask (
  input  wire       clk_i,
  input  wire [1:0] a_sh_i,
  input  wire [1:0] b_sh_i,
  input  wire       rnd_i,
  output wire [1:0] z_sh_o
);
  wire p01, p10;
  reg  p00_q, crossed_q, p11_q;

  refresh u_p01 (.x_i(a_sh_i[0] & b_sh_i[1]), .rnd_i(rnd_i), .x_o(p01));
  refresh u_p10 (.x_i(a_sh_i[1] & b_sh_i[0]), .rnd_i(rnd_i), .x_o(p10));

  always @(posedge clk_i) begin
    p00_q     <= a_sh_i[0] & b_sh_i[0];
    crossed_q <= p01 ^ p10;  // flaw
    p11_q     <= a_sh_i[1] & b_sh_i[1];
  end

  assign z_sh_o = {p11_q ^ crossed_q, p00_q};
endmodule
