// Trichina's AND gate with a register after every link of its chain: z = a & b.
//
// Claim:      first-order probing security with glitches and transitions.
// Assumes:    masks have run down the chain for three cycles before the operands arrive.
// Randomness: one fresh bit per cycle.
// Latency:    four cycles, for which the operands are held.
module trichina_and_registered (
  input  wire       clk_i,
  input  wire [1:0] a_sh_i,
  input  wire [1:0] b_sh_i,
  input  wire       rnd_i,
  output wire [1:0] z_sh_o
);
  reg s1_q, s2_q, s3_q, s4_q;
  reg [3:0] rnd_q;

  always @(posedge clk_i) begin
    s1_q  <= rnd_i ^ (a_sh_i[0] & b_sh_i[0]);
    s2_q  <= s1_q ^ (a_sh_i[0] & b_sh_i[1]);
    s3_q  <= s2_q ^ (a_sh_i[1] & b_sh_i[0]);
    s4_q  <= s3_q ^ (a_sh_i[1] & b_sh_i[1]);
    rnd_q <= {rnd_q[2:0], rnd_i};
  end

  assign z_sh_o = {s4_q, rnd_q[3]};
endmodule
