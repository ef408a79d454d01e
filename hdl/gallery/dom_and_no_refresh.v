// BROKEN: dom_and with no mask on its cross products.
//
// Flaw: output share 0 is a0 & b, which is biased by b.
module dom_and_no_refresh (
  input  wire       clk_i,
  input  wire [1:0] a_sh_i,
  input  wire [1:0] b_sh_i,
  output wire [1:0] z_sh_o
);
  reg p00_q, p01_q, p10_q, p11_q;

  always @(posedge clk_i) begin
    p00_q <= a_sh_i[0] & b_sh_i[0];
    p01_q <= a_sh_i[0] & b_sh_i[1];
    p10_q <= a_sh_i[1] & b_sh_i[0];
    p11_q <= a_sh_i[1] & b_sh_i[1];
  end

  assign z_sh_o[0] = p00_q ^ p01_q;  // flaw
  assign z_sh_o[1] = p11_q ^ p10_q;  // flaw
endmodule
