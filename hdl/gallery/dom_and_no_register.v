// BROKEN: dom_and with its registers after the compression instead of before it.
//
// Flaw: the logic of one output share reads both shares of b, and glitches combine them before
//       the mask has settled.
module dom_and_no_register (
  input  wire       clk_i,
  input  wire [1:0] a_sh_i,
  input  wire [1:0] b_sh_i,
  input  wire       rnd_i,
  output wire [1:0] z_sh_o
);
  wire p00 = a_sh_i[0] & b_sh_i[0];
  wire p01 = (a_sh_i[0] & b_sh_i[1]) ^ rnd_i;
  wire p10 = (a_sh_i[1] & b_sh_i[0]) ^ rnd_i;
  wire p11 = a_sh_i[1] & b_sh_i[1];
  reg [1:0] z_q;

  always @(posedge clk_i) begin
    z_q[0] <= p00 ^ p01;  // flaw
    z_q[1] <= p11 ^ p10;  // flaw
  end

  assign z_sh_o = z_q;
endmodule
