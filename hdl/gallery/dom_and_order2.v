// Three-share domain-oriented AND: z = a & b.
//
// Claim:      second-order probing security with glitches and transitions.
// Randomness: three fresh bits per cycle, one for each pair of shares.
// Latency:    one cycle.
module dom_and_order2 (
  input  wire       clk_i,
  input  wire [2:0] a_sh_i,
  input  wire [2:0] b_sh_i,
  input  wire [2:0] rnd_i,
  output wire [2:0] z_sh_o
);
  reg [2:0] p0_q, p1_q, p2_q;

  always @(posedge clk_i) begin
    p0_q[0] <= a_sh_i[0] & b_sh_i[0];
    p0_q[1] <= (a_sh_i[0] & b_sh_i[1]) ^ rnd_i[0];
    p0_q[2] <= (a_sh_i[0] & b_sh_i[2]) ^ rnd_i[1];
    p1_q[0] <= (a_sh_i[1] & b_sh_i[0]) ^ rnd_i[0];
    p1_q[1] <= a_sh_i[1] & b_sh_i[1];
    p1_q[2] <= (a_sh_i[1] & b_sh_i[2]) ^ rnd_i[2];
    p2_q[0] <= (a_sh_i[2] & b_sh_i[0]) ^ rnd_i[1];
    p2_q[1] <= (a_sh_i[2] & b_sh_i[1]) ^ rnd_i[2];
    p2_q[2] <= a_sh_i[2] & b_sh_i[2];
  end

  assign z_sh_o[0] = ^p0_q;
  assign z_sh_o[1] = ^p1_q;
  assign z_sh_o[2] = ^p2_q;
endmodule
