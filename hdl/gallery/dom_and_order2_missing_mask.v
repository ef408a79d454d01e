// BROKEN at second order only: dom_and_order2 without the mask between shares 1 and 2.
//
// Flaw: one probe on output share 1 learns of b1 and b2, and a second probe supplies b0.
module dom_and_order2_missing_mask (
  input  wire       clk_i,
  input  wire [2:0] a_sh_i,
  input  wire [2:0] b_sh_i,
  input  wire [1:0] rnd_i,
  output wire [2:0] z_sh_o
);
  reg [2:0] p0_q, p1_q, p2_q;

  always @(posedge clk_i) begin
    p0_q[0] <= a_sh_i[0] & b_sh_i[0];
    p0_q[1] <= (a_sh_i[0] & b_sh_i[1]) ^ rnd_i[0];
    p0_q[2] <= (a_sh_i[0] & b_sh_i[2]) ^ rnd_i[1];
    p1_q[0] <= (a_sh_i[1] & b_sh_i[0]) ^ rnd_i[0];
    p1_q[1] <= a_sh_i[1] & b_sh_i[1];
    p1_q[2] <= a_sh_i[1] & b_sh_i[2];
    p2_q[0] <= (a_sh_i[2] & b_sh_i[0]) ^ rnd_i[1];
    p2_q[1] <= a_sh_i[2] & b_sh_i[1];
    p2_q[2] <= a_sh_i[2] & b_sh_i[2];
  end

  assign z_sh_o[0] = ^p0_q;
  assign z_sh_o[1] = ^p1_q;  // flaw
  assign z_sh_o[2] = ^p2_q;  // flaw
endmodule
