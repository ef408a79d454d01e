// The two-share AND of Ishai, Sahai and Wagner, with registers that order its XORs: z = a & b.
//
// Claim:      first-order probing security with glitches and transitions.
// Randomness: one fresh bit per cycle.
// Latency:    two cycles.
module isw_and (
  input  wire       clk_i,
  input  wire [1:0] a_sh_i,
  input  wire [1:0] b_sh_i,
  input  wire       rnd_i,
  output wire [1:0] z_sh_o
);
  reg masked_q, p10_q, crossed_q;
  reg z0_q, z0_q2, p11_q, p11_q2;

  always @(posedge clk_i) begin
    masked_q  <= rnd_i ^ (a_sh_i[0] & b_sh_i[1]);
    p10_q     <= a_sh_i[1] & b_sh_i[0];
    crossed_q <= masked_q ^ p10_q;
    z0_q      <= (a_sh_i[0] & b_sh_i[0]) ^ rnd_i;
    z0_q2     <= z0_q;
    p11_q     <= a_sh_i[1] & b_sh_i[1];
    p11_q2    <= p11_q;
  end

  assign z_sh_o = {p11_q2 ^ crossed_q, z0_q2};
endmodule
